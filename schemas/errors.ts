export interface ErrorReport {
  /** Stable, in UPPER_SNAKE_CASE. */
  code: string;
  /** The cause. */
  message: string;
  /** What to do about it. */
  hint: string;
}

/** A failure that the user can act on. Anything else that is thrown is a fault of ours. */
export class DroidkilnError extends Error implements ErrorReport {
  override readonly name = "DroidkilnError";
  readonly code: string;
  readonly hint: string;

  constructor(code: string, message: string, hint: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** Each bundle has a copy of this class, and errors pass between them. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== DroidkilnError) return super[Symbol.hasInstance](value);
    return value instanceof Error && value.name === "DroidkilnError";
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node system error or of one of ours. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

export const MAKE_ROOM =
  "Free some space (`droidkiln prune`), or point DROIDKILN_HOME at a larger disk.";

/** The failures in which a host's full disk can show. A guest's own disk is another matter. */
const fullDiskHints: Record<string, string> = {
  ENOSPC: MAKE_ROOM,
  EDQUOT: MAKE_ROOM,
  PROGRAM_FAILED: MAKE_ROOM,
  PULUMI_FAILED: MAKE_ROOM,
  HOST_COMMAND_FAILED: "Free some space on that host.",
  DOCKER_FAILED:
    "Free some space (`droidkiln prune`), or move Docker's data-root to a larger disk.",
  PACKAGES_FAILED: "Free some space on the build host, or in Docker's data-root.",
};
const FULL_DISK = /^(ENOSPC|EDQUOT):|no space left on device|quota exceeded|enough free space/i;

const systemHints: Record<string, string> = {
  EACCES: "Check the owner and mode of that path.",
  EROFS: "That path is on a read-only file system; choose another.",
  ENOENT: "Check that the path exists.",
};

export function reportOf(error: unknown): ErrorReport {
  const message = messageOf(error);
  const code = codeOf(error) ?? "";
  const makeRoom = fullDiskHints[code];
  if (makeRoom && FULL_DISK.test(message)) return { code: "DISK_FULL", message, hint: makeRoom };
  if (error instanceof DroidkilnError) return { code, message, hint: error.hint };
  const hint = systemHints[code];
  return hint
    ? { code, message, hint }
    : { code: "UNEXPECTED", message, hint: "Run again with DROIDKILN_DEBUG=1 for a stack trace." };
}

/** Makes a full disk's hint the one that suits the host. */
export function withRoomHint(error: unknown, hint?: string): unknown {
  const { code, message } = reportOf(error);
  return hint && code === "DISK_FULL" ? new DroidkilnError(code, message, hint) : error;
}

export function formatReport({ code, message, hint }: ErrorReport): string {
  return `error: ${message}\nhint: ${hint} [${code}]`;
}

/** Finds a formatted report in the output of another process. */
export function parseReport(output: string): DroidkilnError | undefined {
  const [, message, hint = "", code = ""] =
    /^error: (?!.*: running ")([^]*?)\nhint: (.*) \[(\w+)\]$/m.exec(output) ?? [];
  return message === undefined ? undefined : new DroidkilnError(code, message, hint);
}
