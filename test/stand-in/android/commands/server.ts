import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { u32 } from "../bytes.ts";
import type { System } from "../system/system.ts";
import { Arguments, type Call, Exit, notImitated, Thrown } from "./call.ts";
import { commands } from "./index.ts";

/** The kinds of frame that client.c obeys. */
const FRAME = {
  stdout: 1,
  stderr: 2,
  exit: 3,
  readStdin: 4,
  openStdout: 5,
  openFile: 6,
  awaitSignal: 7,
  file: 9,
};

async function serve(socket: Socket, system: System): Promise<void> {
  const closed = new Promise((resolve) => socket.on("close", resolve).on("end", resolve));
  async function* receive(count: number): AsyncIterable<Buffer> {
    while (count > 0) {
      const chunk = socket.read(Math.min(count, socket.readableLength) || 1) as Buffer | null;
      if (chunk) {
        count -= chunk.length;
        yield chunk;
      } else if (!socket.readable) return;
      else await Promise.race([once(socket, "readable"), closed]);
    }
  }
  const frame = (kind: number, value: number, bytes = Buffer.alloc(0)) =>
    socket.write(Buffer.concat([u32(kind, value), bytes]));
  const send = (kind: number, data: string | Buffer) =>
    frame(kind, Buffer.byteLength(data), Buffer.from(data));

  const answer = async () => (await buffer(receive(4))).readUInt32LE(0);

  const header = await buffer(receive(12));
  const request = await buffer(receive(header.readUInt32LE(4)));
  const [cwd = "/", program = "", ...words] = request.toString().split("\0").slice(0, -1);
  const call: Call = {
    args: new Arguments(words),
    uid: header.readUInt32LE(0),
    cwd,
    closed,
    write: (bytes) => send(FRAME.stdout, bytes),
    print: (...lines) => call.write(lines.map((line) => `${line}\n`).join("")),
    read(count) {
      frame(FRAME.readStdin, count);
      return receive(count);
    },
    async redirect(path) {
      send(FRAME.openStdout, `${path}\0`);
      return answer();
    },
    async save(path, bytes) {
      send(FRAME.openFile, `${path}\0`);
      const opened = (await answer()) === 0;
      if (opened) send(FRAME.file, bytes);
      return opened;
    },
    async interrupted() {
      frame(FRAME.awaitSignal, 0);
      return (await answer()) !== 0;
    },
  };
  const [name, pid] = [basename(program), header.readUInt32LE(8)];
  system.running.set(pid, name);
  void closed.then(() => system.running.delete(pid));
  try {
    const command = commands[name] ?? system.machine.commands[name];
    if (!command) throw notImitated(name);
    await command(call, system);
    frame(FRAME.exit, 0);
  } catch (error) {
    const expected = error instanceof Exit || error instanceof Thrown;
    const message = expected ? error.message : `stand-in: ${String(error)}`;
    if (message) send(FRAME.stderr, `${message}\n`);
    frame(FRAME.exit, error instanceof Exit ? error.status : 1);
  }
  socket.resume().end();
}

/** Answers client.c. `path` is where this process must listen for the guest to find it. */
export async function serveCommands(system: System, path: string): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    serve(socket, system).catch(() => socket.destroy());
  });
  await once(server.listen(path), "listening");
  chmodSync(path, 0o666);
  return server;
}
