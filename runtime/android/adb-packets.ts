// adb's packets on a TCP socket. The library's own framing passes each through four web streams and
// writes its header and payload apart, which costs more than all else that an action does.
import type { Socket } from "node:net";
import {
  AdbPacketHeader,
  type AdbDaemonConnection,
  type AdbPacketData,
  type AdbPacketInit,
} from "@yume-chan/adb";
import { Consumable, ReadableStream } from "@yume-chan/stream-extra";
import { MIB } from "../../schemas/sizes.ts";
import { frameReader } from "../host/frames.ts";

/** What we offer in the handshake. */
const LARGEST_PAYLOAD = MIB;

function payloadLength(header: Buffer): number {
  const length = header.readUInt32LE(12);
  if (length > LARGEST_PAYLOAD) throw new Error("adbd sent a packet that is too large.");
  return length;
}

/** adbd sends no more on a stream until we acknowledge, so what waits here stays small. */
function incoming(socket: Socket): ReadableStream<AdbPacketData> {
  let isCancelled = false;
  return new ReadableStream<AdbPacketData>({
    start(controller) {
      const framing = { headerBytes: AdbPacketHeader.size, lengthOf: payloadLength };
      const read = frameReader(framing, (payload, header) => {
        const [command, arg0, arg1] = [0, 4, 8].map((at) => header.readUInt32LE(at));
        controller.enqueue({ command, arg0, arg1, payload } as AdbPacketData);
      });
      socket.once("close", () => isCancelled || controller.close());
      socket.on("data", (chunk: Buffer) => {
        try {
          read(chunk);
        } catch {
          socket.destroy();
        }
      });
    },
    cancel() {
      isCancelled = true;
      socket.destroy();
    },
  });
}

/** A lost connection is left for the reading side to report: the library would not handle a rejection. */
function send(socket: Socket, packet: AdbPacketInit): Promise<void> | undefined {
  const header = AdbPacketHeader.serialize({ ...packet, payloadLength: packet.payload.length });
  // A copy, because the library reuses the payload.
  const bytes = Buffer.concat([header, packet.payload]);
  if (socket.writableNeedDrain) return new Promise((done) => socket.write(bytes, () => done()));
  return void socket.write(bytes);
}

export function packetsOf(socket: Socket): AdbDaemonConnection {
  return {
    readable: incoming(socket),
    writable: new Consumable.WritableStream({ write: (packet) => send(socket, packet) }),
  };
}
