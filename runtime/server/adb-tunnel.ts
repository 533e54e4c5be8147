import { once } from "node:events";
import { connect } from "node:net";
import { Duplex, PassThrough, Transform } from "node:stream";
import { AdbAuthType, AdbCommand, calculateChecksum, rsaSign } from "@yume-chan/adb";
import { DroidkilnError } from "../../schemas/errors.ts";
import { connectAdb } from "../android/adb-connection.ts";
import { adbKeyBytes } from "../android/adb-key.ts";
import type { Guest } from "../android/guest.ts";
import { withDeadline } from "../host/deadline.ts";
import { duplexOf } from "./splice.ts";

const HEADER_BYTES = 24;
const LONGEST_GREETING = 64 * 1024;
/** Before the guest's patience is applied. */
const OPEN_TIMEOUT_MS = 10_000;

function signaturePacket(privatePem: string, challenge: Buffer): Buffer {
  const payload = rsaSign(adbKeyBytes(privatePem), challenge);
  const { Auth } = AdbCommand;
  const words = [Auth, AdbAuthType.Signature, 0, payload.length, calculateChecksum(payload), ~Auth];
  const header = Buffer.alloc(HEADER_BYTES);
  words.forEach((word, index) => header.writeUInt32LE(word >>> 0, 4 * index));
  return Buffer.concat([header, payload]);
}

/** Takes adbd's challenge out of its output, and passes on everything from the next packet. */
function withoutChallenge(answer: (challenge: Buffer) => void): Transform {
  let pending: Buffer | undefined = Buffer.alloc(0);
  let answered = false;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (!pending) return done(null, chunk);
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= HEADER_BYTES) {
        if (pending.readUInt32LE(0) !== AdbCommand.Auth) {
          const rest = pending;
          pending = undefined;
          return done(null, rest);
        }
        const end = HEADER_BYTES + pending.readUInt32LE(12);
        if (answered || end > LONGEST_GREETING) return done(new Error("adbd refused the key."));
        if (pending.length < end) break;
        answered = true;
        try {
          answer(pending.subarray(HEADER_BYTES, end));
        } catch (error) {
          return done(error as Error);
        }
        pending = pending.subarray(end);
      }
      done();
    },
  });
}

/** adbd as a stock adb expects it, except that it asks for no key: we answer with the image's. */
export async function openAdbTunnel({
  adbPort,
  adbKey,
}: Pick<Guest, "adbPort" | "adbKey">): Promise<Duplex> {
  const adbd = connect({ host: "127.0.0.1", port: adbPort, noDelay: true });
  await once(adbd, "connect").catch(() => {
    const hint = "Wait until the device is ready.";
    throw new DroidkilnError("ADB_ABSENT", "adb is absent: nothing listens on its port.", hint);
  });
  const output = withoutChallenge((challenge) => adbd.write(signaturePacket(adbKey, challenge)));
  return duplexOf(new PassThrough(), adbd, output);
}

/** A TCP port on the guest's own loopback. A slow reader holds up a whole adb connection, so each has its own. */
export async function openGuestPort(guest: Guest, port: number): Promise<Duplex> {
  const timeoutMs = OPEN_TIMEOUT_MS * guest.patience;
  const { adb, socket } = await connectAdb(guest.adbPort, guest.adbKey, timeoutMs);
  adb.disconnected.catch(() => undefined);
  const closed = (): Error =>
    new DroidkilnError(
      "GUEST_PORT_CLOSED",
      `Nothing in the guest answers on port ${port}.`,
      "Start the app or server that listens there.",
    );
  const opened = withDeadline(adb.createSocket(`tcp:${port}`), timeoutMs, closed);
  const { readable, writable } = await opened.catch(() => {
    socket.destroy();
    throw closed();
  });
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const stream = new Duplex({
    read() {
      const push = ({ value }: { value?: Uint8Array }): boolean => this.push(value ?? null);
      reader.read().then(push, () => this.destroy());
    },
    write(chunk: Buffer, _encoding, done) {
      writer.write(chunk).then(() => done(), done);
    },
  });
  return stream.once("close", () => socket.destroy());
}
