import { Transform, type TransformCallback } from "node:stream";

// The client's side of RFB 3.8, as in RFC 6143.
const VERSION = Buffer.from("RFB 003.008\n");
const NO_SECURITY = 1;
const SHARED = 1;
const [SET_PIXEL_FORMAT, SET_ENCODINGS, UPDATE_REQUEST, KEY, POINTER, CUT_TEXT] = [
  0, 2, 3, 4, 5, 6,
];
const LONGEST_CUT_TEXT = 1024 * 1024;

/**
 * Pseudo-encodings that change only what the server sends: quality and compression levels, size,
 * last rectangle and cursor. Most others invite further kinds of message from the client.
 */
const isHarmless = (encoding: number): boolean =>
  (encoding >= 0 && encoding <= 21) ||
  (encoding >= -32 && encoding <= -23) ||
  (encoding >= -256 && encoding <= -247) ||
  [-223, -224, -239].includes(encoding);

/** How long the message that `bytes` begins with is at least. */
function lengthOf(bytes: Buffer): number {
  const [type] = bytes;
  if (type === SET_PIXEL_FORMAT) return 20;
  if (type === UPDATE_REQUEST) return 10;
  if (type === KEY) return 8;
  if (type === POINTER) return 6;
  if (type === SET_ENCODINGS) return bytes.length < 4 ? 4 : 4 + 4 * bytes.readUInt16BE(2);
  if (type === CUT_TEXT && bytes.length < 8) return 8;
  if (type === CUT_TEXT && bytes.readUInt32BE(4) <= LONGEST_CUT_TEXT)
    return 8 + bytes.readUInt32BE(4);
  throw new Error(`A view-only client sent a message of type ${String(type)}.`);
}

function withHarmlessEncodings(message: Buffer): Buffer {
  const kept: Buffer[] = [];
  for (let at = 4; at < message.length; at += 4)
    if (isHarmless(message.readInt32BE(at))) kept.push(message.subarray(at, at + 4));
  return Buffer.concat([Buffer.of(SET_ENCODINGS, 0, kept.length >> 8, kept.length), ...kept]);
}

/** Passes only what a VNC client needs to see. Input is dropped, and anything unknown is an error. */
export class ViewOnlyFilter extends Transform {
  #pending = Buffer.alloc(0);
  /** What the client has yet to say before its messages begin. */
  readonly #handshake = ["version", "security", "init"];

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    this.#pending = Buffer.concat([this.#pending, chunk]);
    try {
      while (this.#pending.length > 0) {
        const [step] = this.#handshake;
        const length = step ? (step === "version" ? VERSION.length : 1) : lengthOf(this.#pending);
        if (this.#pending.length < length) break;
        this.#pass(this.#pending.subarray(0, length), this.#handshake.shift());
        this.#pending = this.#pending.subarray(length);
      }
    } catch (error) {
      return done(error as Error);
    }
    done();
  }

  #pass(message: Buffer, step?: string): void {
    const [type] = message;
    // Any other handshake has another length, so the server would split messages elsewhere than we do.
    if (step === "version" ? !message.equals(VERSION) : step === "security" && type !== NO_SECURITY)
      throw new Error("A view-only client must speak RFB 3.8, with no password.");
    // An exclusive client would disconnect the others.
    if (step === "init") this.push(Buffer.of(SHARED));
    else if (step || type === SET_PIXEL_FORMAT || type === UPDATE_REQUEST) this.push(message);
    else if (type === SET_ENCODINGS) this.push(withHarmlessEncodings(message));
  }
}
