import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { join } from "shlex";
import type ssh2 from "ssh2";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { SourceLocations } from "../../schemas/stages.ts";
import { BuildHost, type SshConnection } from "./build-host.ts";
import { resolveSsh, type SshArgs } from "./ssh-settings.ts";

const COMMAND_TIMEOUT_MS = 120_000;
const TRANSFER_TIMEOUT_MS = 6 * 3600_000;
/** sshd allows ten sessions on a connection by default. */
const PARALLEL_TRANSFERS = 8;

/** Runs a command whose words stay words. Returns its output, and throws if it fails. */
type Exec = (words: string[], stdin?: Readable) => Promise<string>;

/** Another Linux machine, which needs Node and the engine's programs. */
export class SshHost extends BuildHost {
  override readonly connection: SshConnection;

  constructor(args: SshArgs) {
    super(args.home);
    this.connection = resolveSsh(args);
  }

  protected runNode(args: string[], stdin: string): Promise<string> {
    return this.#session(COMMAND_TIMEOUT_MS, (exec) =>
      exec(["node", ...args], Readable.from([stdin])),
    );
  }

  protected putFile(from: string, to: string): Promise<void> {
    return this.#session(TRANSFER_TIMEOUT_MS, async (exec) => {
      if (
        await exec(["test", "-e", to]).then(
          () => true,
          () => false,
        )
      )
        return;
      const draft = `${to}.${randomUUID()}`;
      await exec(["mkdir", "-p", "-m", "700", posix.dirname(posix.dirname(to)), posix.dirname(to)]);
      await exec(["dd", "bs=1M", `of=${draft}`], createReadStream(from));
      await exec(["mv", draft, to]);
    });
  }

  /** The stage checks each file against its SHA-256, and removes the folder. */
  async sendSources(sources: SourceLocations, uploadFolder: string): Promise<SourceLocations> {
    const sent = { ...sources };
    const queue = Object.entries(sources).flatMap(([sha256, source]) =>
      "path" in source ? [{ sha256, source }] : [],
    );
    if (queue.length === 0) return sent;
    await this.#session(TRANSFER_TIMEOUT_MS, async (exec) => {
      await exec(["mkdir", "-p", uploadFolder]);
      const drain = async (): Promise<void> => {
        for (let next; (next = queue.pop());) {
          const path = `${uploadFolder}/${next.sha256}`;
          await exec(["dd", "bs=1M", `of=${path}`], createReadStream(next.source.path));
          sent[next.sha256] = { ...next.source, path };
        }
      };
      await Promise.all(Array.from({ length: PARALLEL_TRANSFERS }, drain));
    });
    return sent;
  }

  async #session<T>(timeoutMs: number, work: (exec: Exec) => Promise<T>): Promise<T> {
    const { host, port, user, hostKey, privateKey, privateKeyPassword, agentSocketPath } =
      this.connection;
    const [keyType, keyBase64] = hostKey.split(" ");
    // Loaded only here, so that a local build does not wait for it.
    const client = new (await import("ssh2")).default.Client();
    const exec: Exec = async (words, stdin = Readable.from([])) => {
      const channel = await promisify<string, ssh2.ClientChannel>(client.exec.bind(client))(
        join(words),
      );
      stdin.on("error", (error) => client.emit("error", error)).pipe(channel);
      const [stdout, stderr, [status]] = await Promise.all([
        text(channel),
        text(channel.stderr),
        once(channel, "exit") as Promise<unknown[]>,
      ]);
      if (status !== 0) throw new Error(`${words[0] ?? ""} failed: ${stderr.trim().slice(-500)}`);
      return stdout;
    };
    const lost = new Promise<never>((_resolve, reject) => {
      client.on("error", reject).on("close", () => reject(new Error("the connection closed")));
      setTimeout(() => reject(new Error("it took too long")), timeoutMs).unref();
    });
    lost.catch(() => undefined);
    try {
      client.connect({
        ...{
          host,
          port,
          username: user,
          privateKey,
          passphrase: privateKeyPassword,
          agent: agentSocketPath,
        },
        keepaliveInterval: 15_000,
        algorithms: { serverHostKey: [keyType as ssh2.ServerHostKeyAlgorithm] },
        hostVerifier: (key: Buffer) => key.toString("base64") === keyBase64,
      });
      client.setNoDelay(true);
      return await Promise.race([once(client, "ready").then(() => work(exec)), lost]);
    } catch (error) {
      throw new DroidkilnError(
        "SSH_FAILED",
        `SSH to ${user}@${host}:${port}: ${messageOf(error)}`,
        "Check that `ssh HOST node --version` works with no prompt, and that the host's key has not changed.",
      );
    } finally {
      client.end();
    }
  }
}
