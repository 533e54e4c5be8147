import { once } from "node:events";
import { connect, type Socket } from "node:net";
import {
  Adb,
  AdbDaemonTransport,
  AdbSignatureAuthenticator,
  type AdbAuthenticator,
} from "@yume-chan/adb";
import { DroidkilnError } from "../../schemas/errors.ts";
import { withDeadline } from "../host/deadline.ts";
import { adbKeyBytes } from "./adb-key.ts";
import { packetsOf } from "./adb-packets.ts";

export interface AdbConnection {
  adb: Adb;
  socket: Socket;
}

const hint = "The serial log and the engine's log show how far the boot came.";

/** Comes after the signature. Offering the key instead would open a prompt that nobody answers. */
// eslint-disable-next-line require-yield -- it has no packet to send
const giveUp: AdbAuthenticator = async function* (_keys, nextRequest) {
  await nextRequest();
  throw new DroidkilnError(
    "ADB_UNAUTHORIZED",
    "adb is unauthorized: the guest refused this image's key.",
    "Build the image again.",
  );
};

/** Connects straight to a guest's adbd on loopback. No adb server and no key of the user's is involved. */
export async function connectAdb(
  port: number,
  privatePem: string,
  timeoutMs: number,
): Promise<AdbConnection> {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  const offline = (): Error =>
    new DroidkilnError(
      "ADB_OFFLINE",
      "adb is offline: its port is open, but adbd does not answer.",
      hint,
    );
  await once(socket, "connect").catch(() => {
    throw new DroidkilnError("ADB_ABSENT", "adb is absent: nothing listens on its port.", hint);
  });
  socket.on("error", () => undefined);
  const key = { buffer: adbKeyBytes(privatePem) };
  const handshake = AdbDaemonTransport.authenticate({
    serial: `127.0.0.1:${port}`,
    connection: packetsOf(socket),
    credentialStore: { iterateKeys: () => [key], generateKey: () => key },
    authenticators: [AdbSignatureAuthenticator, giveUp],
    // Acknowledging late pays only on slow links.
    initialDelayedAckBytes: 0,
  });
  try {
    return { adb: new Adb(await withDeadline(handshake, timeoutMs, offline)), socket };
  } catch (error) {
    socket.destroy();
    throw error instanceof DroidkilnError ? error : offline();
  }
}
