import { once } from "node:events";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { join } from "shlex";
import type ssh2 from "ssh2";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { SshConnection } from "./build-host.ts";
import { converse, DEFAULT_TIMEOUT_MS, type ExecOptions } from "./exec.ts";

/** Commands that follow each other share a connection, and an idle one keeps no process alive. */
const LINGER_MS = 200;
const RECONNECT_PAUSE_MS = 1000;

class Disconnected extends Error {}

interface Live {
  client: ssh2.Client;
  lost: Promise<never>;
}

export interface SshLinkOptions {
  /** How long a host that has answered before is dialled again. Its commands must be repeatable. */
  patienceMs?: number;
  /** The host is known to have just answered. */
  answered?: boolean;
  onLost?: () => void;
  /** How long an idle connection stays open. */
  lingerMs?: number;
}

async function connect(connection: SshConnection): Promise<Live> {
  const { host, port, user, hostKey, privateKey, privateKeyPassword, agentSocketPath } = connection;
  const [keyType, keyBase64] = hostKey.split(" ");
  // Loaded only here, so that a local build does not wait for it.
  const client = new (await import("ssh2")).default.Client();
  const lost = new Promise<never>((_resolve, reject) => {
    client.on("close", () => reject(new Disconnected("the connection closed")));
    client.on("error", (error) => {
      const refused = error.level === "client-authentication" || /Host denied/.test(error.message);
      reject(refused ? error : new Disconnected(error.message));
    });
  });
  lost.catch(() => client.destroy());
  const ready = new Promise<void>((resolve) => client.once("ready", resolve));
  client.connect({
    ...{ host, port, username: user },
    ...{ privateKey, passphrase: privateKeyPassword, agent: agentSocketPath },
    keepaliveInterval: 15_000,
    algorithms: { serverHostKey: [keyType as ssh2.ServerHostKeyAlgorithm] },
    hostVerifier: (key: Buffer) => key.toString("base64") === keyBase64,
  });
  client.setNoDelay(true);
  await Promise.race([ready, lost]);
  return { client, lost };
}

/** False only if the host answers, and refuses these credentials. */
export async function admits(connection: SshConnection): Promise<boolean> {
  try {
    (await connect(connection)).client.end();
    return true;
  } catch (error) {
    return error instanceof Disconnected;
  }
}

/** Reaches a host whose key is pinned. It connects when it is used. */
export class SshLink {
  readonly #connection: SshConnection;
  readonly #options: SshLinkOptions;
  #live: Promise<Live> | undefined;
  #answered: boolean;
  #users = 0;
  #linger: NodeJS.Timeout | undefined;

  constructor(connection: SshConnection, options: SshLinkOptions = {}) {
    this.#connection = connection;
    this.#options = options;
    this.#answered = options.answered ?? false;
  }

  /** Runs a command whose words stay words. Returns its output, and throws if it fails. */
  exec(words: string[], options: ExecOptions = {}): Promise<string> {
    return this.#use(async ({ client }) => {
      const open = promisify<string, ssh2.ClientChannel>(client.exec.bind(client));
      const channel = await open(join(words)).catch((error: unknown) => {
        throw new Disconnected(messageOf(error));
      });
      const status = once(channel, "close").then(([code]: unknown[]) => {
        if (code === undefined) throw new Disconnected("the connection closed");
        return code;
      });
      const streams = { stdin: channel, stdout: channel, stderr: channel.stderr };
      return converse(words, streams, status, options);
    }, options.timeoutMs);
  }

  /** A connection that the host makes. The link stays open while it does. */
  async forward(address: string, port: number): Promise<Duplex> {
    const stream = await this.#use(({ client }) =>
      promisify(client.forwardOut.bind(client))("127.0.0.1", 0, address, port),
    );
    return stream.once("close", this.#hold());
  }

  async #use<T>(work: (live: Live) => Promise<T>, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<T> {
    const { patienceMs = 0, onLost } = this.#options;
    const late = once(AbortSignal.timeout(timeoutMs), "abort").then(() => {
      throw new Error("it took too long");
    });
    late.catch(() => undefined);
    const release = this.#hold();
    for (let lostAt: number | undefined; ; await sleep(RECONNECT_PAUSE_MS)) {
      const opening = (this.#live ??= this.#open());
      try {
        const live = await opening;
        [this.#answered, lostAt] = [true, undefined];
        const result = await Promise.race([work(live), live.lost, late]);
        release();
        return result;
      } catch (error) {
        const patient = this.#answered && Date.now() - (lostAt ?? Date.now()) < patienceMs;
        if (!(error instanceof Disconnected && patient)) {
          release();
          throw error instanceof DroidkilnError ? error : this.#failure(error);
        }
        if (lostAt === undefined) onLost?.();
        lostAt ??= Date.now();
      }
    }
  }

  #open(): Promise<Live> {
    const opening = connect(this.#connection);
    opening
      .then(({ lost }) => lost)
      .catch(() => {
        if (this.#live === opening) this.#live = undefined;
      });
    return opening;
  }

  #hold(): () => void {
    this.#users++;
    clearTimeout(this.#linger);
    const close = (): void => {
      this.#live?.then(({ client }) => client.end()).catch(() => undefined);
      this.#live = undefined;
    };
    return () => {
      if (--this.#users === 0)
        this.#linger = setTimeout(close, this.#options.lingerMs ?? LINGER_MS);
    };
  }

  #failure(error: unknown): DroidkilnError {
    const { user, host, port } = this.#connection;
    return new DroidkilnError(
      "SSH_FAILED",
      `SSH to ${user}@${host}:${port}: ${messageOf(error)}`,
      "Check that `ssh HOST true` works with no prompt, and that the host's key has not changed.",
    );
  }
}
