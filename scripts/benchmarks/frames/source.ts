// Answers an emulator's picture calls with 1080p frames, as fast as they are taken. It frames its
// messages by hand and once, so that the reader is what is measured.
import { createServer, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { loadMethods } from "../../../runtime/engines/emulator/protocol.ts";

const format = { format: 1, width: 1920, height: 1080 };
const { getScreenshot } = await loadMethods();

/** They differ only in their last pixel, which is the most work for a comparison. */
const messages = [0, 1].map((level) => {
  const image = Buffer.alloc(format.width * format.height * 4, 0x40).fill(
    level,
    1920 * 1080 * 4 - 4,
  );
  const [head, body] = [Buffer.alloc(5), getScreenshot.responseSerialize({ format, image })];
  head.writeUInt32BE(body.length, 1);
  return Buffer.concat([head, body]);
});

function pour(stream: ServerHttp2Stream, count: number): void {
  stream.write(messages[count % 2] ?? "", (error) => {
    if (!error && !stream.closed) pour(stream, count + 1);
  });
}

const server = createServer({ maxSessionMemory: 1024 }).on("stream", (stream, headers) => {
  stream.on("error", () => undefined).resume();
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
  stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
  if (headers[":path"]?.endsWith("/getScreenshot")) stream.end(messages[0] ?? "");
  else pour(stream, 1);
});
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
process.once("disconnect", () => process.exit());
