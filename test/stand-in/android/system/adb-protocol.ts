import type { Socket } from "node:net";

/** A message of adb's protocol.txt. */
export interface Packet {
  command: string;
  arg0: number;
  arg1: number;
  data: Buffer;
}

const HEADER = 24;
const MAX_PAYLOAD = 2 ** 20;

export function encode({ command, arg0, arg1, data }: Packet): Buffer {
  const header = Buffer.alloc(HEADER);
  header.write(command, "latin1");
  header.writeUInt32LE(arg0, 4);
  header.writeUInt32LE(arg1, 8);
  header.writeUInt32LE(data.length, 12);
  // Only the handshake is summed: both ends then agree on a version that has no checksums.
  const summed = command === "CNXN" || command === "AUTH";
  header.writeUInt32LE(summed ? data.reduce((sum, byte) => sum + byte, 0) : 0, 16);
  header.writeInt32LE(~header.readInt32LE(0), 20);
  return Buffer.concat([header, data]);
}

/** Calls back with each packet and its bytes. A malformed header ends the connection. */
export function onPackets(socket: Socket, handle: (packet: Packet, bytes: Buffer) => void): void {
  let header: Buffer | null = null;
  socket.on("readable", () => {
    for (;;) {
      header ??= socket.read(HEADER) as Buffer | null;
      if (header?.length !== HEADER) return;
      const length = header.readUInt32LE(12);
      if (header.readInt32LE(20) !== ~header.readInt32LE(0) || length > MAX_PAYLOAD) {
        return void socket.destroy();
      }
      const data = length ? (socket.read(length) as Buffer | null) : Buffer.alloc(0);
      if (data?.length !== length) return;
      const command = header.toString("latin1", 0, 4);
      const packet = { command, arg0: header.readUInt32LE(4), arg1: header.readUInt32LE(8), data };
      const bytes = Buffer.concat([header, data]);
      header = null;
      handle(packet, bytes);
    }
  });
}
