import { connect } from "node:net";
import { PlainHttp } from "../host/plain-http.ts";
import type { Bytes, Transport } from "./transport.ts";

// eslint-disable-next-line @typescript-eslint/require-await -- a stream would cost far more
async function* only(bytes: Buffer): Bytes {
  yield bytes;
}

/** For a device server of this machine, at an origin. Each request's body is text, and its answer comes whole. */
export function shortTransport(base: string): Transport {
  const { hostname, host, port } = new URL(base);
  const http = new PlainHttp((hear, end) => {
    const socket = connect({ port: Number(port || 80), host: hostname.replace(/[[\]]/g, "") });
    socket.setNoDelay().on("data", hear).on("error", end);
    socket.on("end", () => end(new Error("The server hung up.")));
    return {
      write: (bytes) => void socket.write(bytes),
      close: () => void socket.destroy(),
      hold: (isHeld) => (isHeld ? socket.ref() : socket.unref()),
    };
  });
  return async (url, { method, headers, body, signal }) => {
    signal.throwIfAborted();
    const { answer, cancel } = http.send({
      ...{ method, path: url.slice(base.length), headers: { ...headers, host } },
      body: body as string | undefined,
    });
    const abort = (): void => cancel(signal.reason as Error);
    signal.addEventListener("abort", abort);
    const whole = await answer.finally(() => signal.removeEventListener("abort", abort));
    return { status: whole.status, body: only(whole.body) };
  };
}
