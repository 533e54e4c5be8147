// A streaming gRPC call, straight on HTTP/2. gRPC's client copies each message several times and
// pauses between them, which is too slow for 60 pictures of 8 MB a second.
import { connect, type IncomingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";
import { MIB } from "../../../schemas/sizes.ts";
import { frameReader } from "../../host/frames.ts";

export const LARGEST_MESSAGE = 256 * MIB;
/** With the default, the emulator would wait for us after each 64 KiB. Far more is slower again. */
export const WINDOW_BYTES = MIB;
/** A flag for compression, which we never offer, and the length. */
const PREFIX_BYTES = 5;
const UNAVAILABLE = 14;

function lengthOf(prefix: Buffer): number {
  const length = prefix.readUInt32BE(1);
  if (prefix[0] === 0 && length <= LARGEST_MESSAGE) return length;
  throw new Error("The emulator sent a message that is compressed or too large.");
}

/**
 * A message is overwritten by the next, because collecting a buffer for each would cost more than
 * all else. One for which this returns true lasts until another has been kept.
 */
export type Receiver<T> = (message: T) => unknown;

/** Returns a function that takes a stream's chunks. */
export function messageReader(receive: Receiver<Buffer>): (chunk: Buffer) => void {
  let [room, kept] = [Buffer.alloc(0), Buffer.alloc(0)];
  const roomFor = (length: number): Buffer =>
    (room = length > room.length ? Buffer.alloc(length) : room).subarray(0, length);
  return frameReader({ headerBytes: PREFIX_BYTES, lengthOf, roomFor }, (message) => {
    if (receive(message) === true) [room, kept] = [kept, room];
  });
}

/** As gRPC's client reports it: the code is a number. */
function failure(code: number, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** Hands over each message as it comes, until `signal`. A stream that ends sooner is an error. */
export async function followMessages(
  call: { port: number; token?: string; path: string; request: Buffer },
  signal: AbortSignal,
  receive: Receiver<Buffer>,
): Promise<void> {
  if (signal.aborted) return;
  const { port, token, path, request } = call;
  const settings = { initialWindowSize: WINDOW_BYTES };
  const session = connect(`http://127.0.0.1:${port}`, { settings, maxSessionMemory: 1024 });
  let stop = (): void => undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      signal.addEventListener("abort", (stop = () => resolve()));
      const lost = (cause: string): void => reject(failure(UNAVAILABLE, cause));
      session.on("error", ({ message }: Error) => lost(message));
      session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
      const stream = session.request({
        ...{ ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" },
        ...(token && { authorization: `Bearer ${token}` }),
      });
      const checkStatus = (headers: IncomingHttpHeaders): void => {
        const code = Number(headers["grpc-status"]);
        if (code) reject(failure(code, unescape(String(headers["grpc-message"] ?? code))));
      };
      stream.on("response", checkStatus).on("trailers", checkStatus);
      stream.on("error", ({ message }: Error) => lost(message));
      for (const event of ["end", "close"]) stream.on(event, () => lost("The emulator hung up."));
      const read = messageReader((message) => !signal.aborted && receive(message));
      stream.on("data", (chunk: Buffer) => {
        try {
          if (!stream.destroyed) read(chunk);
        } catch (error) {
          reject(error instanceof Error ? error : new Error(String(error)));
          stream.destroy();
        }
      });
      const prefix = Buffer.alloc(PREFIX_BYTES);
      prefix.writeUInt32BE(request.length, 1);
      stream.end(Buffer.concat([prefix, request]));
    });
  } finally {
    signal.removeEventListener("abort", stop);
    session.destroy();
  }
}
