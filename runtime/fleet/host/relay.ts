// All that a fleet's SSH key can do on a host. sshd's own port forwarding cannot be held to that:
// it would also let the key make Unix sockets wherever the user may write.
import { once } from "node:events";
import { createServer, type ServerHttp2Stream } from "node:http2";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { RELAY_GREETING, RELAY_WINDOW_BYTES } from "../../../schemas/fleet.ts";
import { DEFAULT_ADDRESS } from "../../server/protocol.ts";
import { splice } from "../../server/splice.ts";

const MOST_STREAMS = 2048;

/** HTTP/2 on stdin and stdout. Each CONNECT leads to one of `ports`, and to nothing else. */
export async function relay(ports: () => Promise<number[]>): Promise<void> {
  const open = async (stream: ServerHttp2Stream, authority = ""): Promise<void> => {
    const port = (await ports()).find((each) => authority === `device:${each}`);
    if (port === undefined) throw new Error("It is no device of this fleet.");
    const socket = connect({ host: DEFAULT_ADDRESS, port, noDelay: true });
    await once(socket, "connect");
    splice(stream, socket);
    stream.respond({ ":status": 200 });
  };
  const settings = { initialWindowSize: RELAY_WINDOW_BYTES, maxConcurrentStreams: MOST_STREAMS };
  const server = createServer({ settings, maxSessionMemory: 128 })
    .on("session", (session) => session.setLocalWindowSize(RELAY_WINDOW_BYTES))
    .on("stream", (stream: ServerHttp2Stream, headers) => {
      stream.on("error", () => undefined);
      open(stream, headers[":authority"]).catch(() => {
        if (!stream.destroyed) stream.respond({ ":status": 502 }, { endStream: true });
      });
    });
  process.stdout.write(RELAY_GREETING);
  // The client speaks first, so that nothing follows the greeting before it has read that.
  await once(process.stdin, "readable");
  if (process.stdin.readableLength === 0) return;
  const both = Duplex.from({ readable: process.stdin, writable: process.stdout });
  server.emit("connection", both);
  await Promise.race([once(process.stdin, "end"), once(both, "close")]).catch(() => undefined);
}
