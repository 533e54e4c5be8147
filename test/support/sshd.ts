import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { run } from "../../runtime/host/run.ts";
import { findProgram } from "../../scripts/setup/find-program.ts";

export interface Sshd {
  host: string;
  port: number;
  user: string;
  privateKey: string;
  privateKeyPath: string;
  /** In the format of authorized_keys. */
  hostKey: string;
  /** The options with which droidkiln builds there. */
  flags(home: string): string[];
  stop(): Promise<void>;
}

/** Writes a fresh ed25519 key to `path`, and returns its public half. */
export async function makeKey(path: string): Promise<string> {
  await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
  return (await readFile(`${path}.pub`, "utf8")).trim();
}

/** Runs a real sshd on loopback that lets in the current user, by one new key. `within` are words to run it by. */
export async function startSshd(within: string[] = []): Promise<Sshd> {
  const program = findProgram("sshd", `${process.env.PATH}:/usr/sbin`);
  if (!program) throw new Error("sshd is not installed: `npm test` installs it.");
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-sshd-"));
  const [privateKeyPath, config] = [join(folder, "user"), join(folder, "config")];
  const [hostKey] = await Promise.all([makeKey(join(folder, "host")), makeKey(privateKeyPath)]);
  const settings = [
    `HostKey "${folder}/host"`,
    `AuthorizedKeysFile "${privateKeyPath}.pub"`,
    "AuthenticationMethods publickey",
    "StrictModes no",
    "UsePAM no",
    "PidFile none",
    "Subsystem sftp internal-sftp",
  ];
  await writeFile(config, settings.join("\n") + "\n");
  // Run by root, sshd wants the folder that its service would have made.
  if (process.getuid?.() === 0) await mkdir("/run/sshd", { recursive: true });
  await run(program, ["-t", "-f", config]);

  // One sshd to a connection, as under inetd: the port is ours from the start, with no race.
  const sessions = new Set<ReturnType<typeof spawn>>();
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const words = [...within, program, "-i", "-f", config, "-E", join(folder, "log")];
    const session = spawn(words[0], words.slice(1), { stdio: [socket, socket, "ignore"] });
    sessions.add(session.once("exit", () => sessions.delete(session)));
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [{ port }, user] = [server.address() as AddressInfo, userInfo().username];
  return {
    host: "127.0.0.1",
    port,
    user,
    privateKey: await readFile(privateKeyPath, "utf8"),
    privateKeyPath,
    hostKey,
    flags: (home) => [
      ...[`--ssh=${user}@127.0.0.1:${port}`, `--ssh-home=${home}`],
      ...[`--ssh-key=${privateKeyPath}`, `--ssh-host-key=${hostKey}`],
    ],
    async stop() {
      server.close();
      for (const session of sessions) session.kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
