// One short exchange with a device server of this machine. Loading node:http and making its first
// request takes a quarter of Node's own start, which every action's command would pay.
import { connect } from "node:net";
import { Readable } from "node:stream";
import type { Transport } from "./transport.ts";

/** HTTP/1.0, so the answer is unchunked and ends with the connection. The body is text, or absent. */
export const oneShotTransport: Transport = (url, { method, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    const { hostname, host, port, pathname } = new URL(url);
    const content = typeof body === "string" ? body : "";
    const fields = Object.entries({
      ...headers,
      host,
      "content-length": Buffer.byteLength(content),
    });
    const lines = [`${method} ${pathname} HTTP/1.0`, ...fields.map((field) => field.join(": "))];
    const chunks: Buffer[] = [];
    const socket = connect(Number(port || 80), hostname.replace(/[[\]]/g, ""));
    signal.addEventListener("abort", () => socket.destroy(signal.reason as Error));
    socket.on("error", reject).on("data", (chunk: Buffer) => chunks.push(chunk));
    socket.write(`${lines.join("\r\n")}\r\n\r\n${content}`);
    socket.on("end", () => {
      const answer = Buffer.concat(chunks);
      const start = answer.indexOf("\r\n\r\n") + 4;
      const head = /^HTTP\/\S+ (\d+)[^]*^content-length: (\d+)/im;
      const [, status, length] = head.exec(answer.toString("latin1", 0, start)) ?? [];
      if (Number(length) !== answer.length - start) reject(new Error("The answer is incomplete."));
      else resolve({ status: Number(status), body: Readable.from(answer.subarray(start)) });
    });
  });
