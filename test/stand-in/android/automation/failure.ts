/** The W3C error names and HTTP statuses of the server's common/exceptions. */
const STATUSES = {
  "invalid argument": 400,
  "invalid element state": 400,
  "invalid session id": 404,
  "no such element": 404,
  "stale element reference": 404,
  "unknown command": 404,
  "session not created": 500,
  "unknown error": 500,
  "not imitated": 501,
};

export class Failure extends Error {
  readonly status: number;

  constructor(
    readonly error: keyof typeof STATUSES,
    message: string,
  ) {
    super(message);
    this.status = STATUSES[error];
  }
}

export const lacking = (what: string): Failure =>
  new Failure("not imitated", `stand-in: ${what} is not imitated`);

/** BaseModel.validate. */
export function required<T>(value: T | undefined, name: string): T {
  if (value !== undefined && value !== null) return value;
  throw new Failure("invalid argument", `The mandatory field '${name}' is not present in JSON`);
}
