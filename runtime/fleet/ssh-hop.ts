import { once } from "node:events";
import {
  connect as connectHttp2,
  type ClientHttp2Session,
  type IncomingHttpStatusHeader,
} from "node:http2";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { promisify } from "node:util";
import type ssh2 from "ssh2";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { RELAY_GREETING, RELAY_WINDOW_BYTES } from "../../schemas/fleet.ts";
import type { SshHop } from "../../schemas/generated/fleet.ts";
import { withDeadline } from "../host/deadline.ts";

const TIMEOUT_MS = 30_000;

const late = (): Error => new Error("the SSH host does not answer");

interface Session {
  relay: ClientHttp2Session;
  socket: Socket;
}

function greeting(channel: Duplex): Promise<void> {
  return new Promise((resolve, reject) => {
    let said = "";
    const hear = (chunk: Buffer): void => {
      said = (said + chunk.toString()).slice(-RELAY_GREETING.length);
      if (said !== RELAY_GREETING) return;
      channel.pause().off("data", hear);
      resolve();
    };
    channel.on("data", hear).once("close", () => reject(new Error("the fleet's relay is gone")));
  });
}

/** The fleet's key can run only the relay, whatever command it names. */
async function startRelay(client: ssh2.Client): Promise<ClientHttp2Session> {
  await once(client, "ready");
  const channel = await promisify<string, ssh2.ClientChannel>(client.exec.bind(client))("relay");
  channel.stderr.resume();
  await greeting(channel);
  const relay = connectHttp2("http://relay", {
    createConnection: () => channel,
    settings: { initialWindowSize: RELAY_WINDOW_BYTES },
  });
  channel.resume();
  return relay.once("connect", () => relay.setLocalWindowSize(RELAY_WINDOW_BYTES));
}

/** One SSH connection to a host, for all its devices. It is made again when it is lost. */
export class Hop {
  readonly #hop: SshHop;
  readonly #privateKey: string | undefined;
  readonly #users = new Set<object>();
  #session: Promise<Session> | undefined;
  #socket: Socket | undefined;

  constructor(hop: SshHop, privateKey?: string) {
    this.#hop = hop;
    this.#privateKey = privateKey;
  }

  /** The connection keeps the process alive only while something uses it. */
  setInUse(user: object, inUse: boolean): void {
    if (inUse) this.#users.add(user);
    else this.#users.delete(user);
    if (this.#users.size > 0) this.#socket?.ref();
    else this.#socket?.unref();
  }

  async forward(port: number): Promise<Duplex> {
    const user = {};
    this.setInUse(user, true);
    try {
      const { relay, socket } = await (this.#session ??= this.#open());
      const stream = relay.request({ ":method": "CONNECT", ":authority": `device:${port}` });
      stream.on("error", () => undefined);
      const { bytesRead } = socket;
      const [headers] = (await withDeadline(once(stream, "response"), TIMEOUT_MS, () => {
        // A host that is only slow keeps its connection, which carries other leases' calls.
        (socket.bytesRead === bytesRead ? socket : stream).destroy();
        return late();
      })) as [IncomingHttpStatusHeader];
      if (headers[":status"] === 200) return stream;
      stream.close();
      throw new Error("its SSH host has no such device running");
    } finally {
      this.setInUse(user, false);
    }
  }

  async #open(): Promise<Session> {
    const { host, port, user, hostKey } = this.#hop;
    const [keyType, keyBase64] = hostKey.split(" ");
    const client = new (await import("ssh2")).default.Client();
    const socket = (this.#socket = connect({ host, port, noDelay: true, keepAlive: true }));
    const closed = new Promise<never>((_resolve, reject) => {
      socket.once("close", () => {
        this.#session = undefined;
        reject(new Error("the connection closed"));
      });
    });
    let isOtherHost = false as boolean;
    try {
      const started = withDeadline(Promise.race([startRelay(client), closed]), TIMEOUT_MS, late);
      started.catch(() => undefined);
      client.on("error", () => socket.destroy());
      client.connect({
        ...{ sock: socket, username: user, privateKey: this.#privateKey },
        algorithms: { serverHostKey: [keyType as ssh2.ServerHostKeyAlgorithm] },
        hostVerifier: (key: Buffer) => !(isOtherHost = key.toString("base64") !== keyBase64),
      });
      const relay = await started;
      for (const event of ["error", "close"]) relay.on(event, () => socket.destroy());
      socket.once("close", () => relay.destroy());
      return { relay, socket };
    } catch (error) {
      socket.destroy();
      const cause = `SSH to ${user}@${host}:${port}: ${messageOf(error)}`;
      const { level } = error as { level?: string };
      if (!isOtherHost && level !== "client-authentication")
        throw new Error(cause, { cause: error });
      const hint = "The fleet is gone, or has changed. Get its connection file anew.";
      throw new DroidkilnError("FLEET_REFUSED", cause, hint);
    }
  }
}
