import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { unescape } from "node:querystring";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { SshConnection } from "./build-host.ts";

export interface SshArgs {
  /** `[USER@]HOST[:PORT]`, or an alias from the user's ssh config. */
  host: string;
  /** The host's public key, as in `ssh-ed25519 AAAA…`. Default: from known_hosts. */
  hostKey?: string;
  /** The key's text. Default: the ssh agent, and the ssh config's first key with no passphrase. */
  privateKey?: string;
  privateKeyPassword?: string;
  /** DROIDKILN_HOME on the host. Default: its own. */
  home?: string;
}

/** RSA is left out: the provider would ask for it with SHA-1, which OpenSSH refuses. */
const HOST_KEY = /(?:ssh-ed25519|ecdsa-sha2-nistp\d+) [A-Za-z0-9+/=]+/;

const expandHome = (path: string): string => path.replace(/^~/, homedir());

/** Empty if OpenSSH is not installed. */
function outputOf(program: string, args: string[]): string {
  const { error, stdout } = spawnSync(program, args, { encoding: "utf8", timeout: 10_000 });
  return error ? "" : stdout;
}

/** Pulumi's provider reads neither ssh config nor known_hosts, so OpenSSH is asked what they say. */
function sshConfigFor(host: string, port?: string, user?: string): (option: string) => string[] {
  const lines = outputOf("ssh", [
    "-G",
    ...(port ? ["-p", port] : []),
    ...(user ? ["-l", user] : []),
    "--",
    host,
  ]).split("\n");
  return (option) =>
    lines
      .filter((line) => line.startsWith(`${option} `))
      .map((line) => line.slice(option.length + 1));
}

function knownHostKey(name: string, files: string[]): string | undefined {
  const lines = files.flatMap((file) =>
    outputOf("ssh-keygen", ["-F", name, "-f", expandHome(file)]).split("\n"),
  );
  const keysOf = (list: string[]): string[] => list.flatMap((line) => HOST_KEY.exec(line) ?? []);
  // A line with a marker is a revoked key or a certificate authority.
  const marked = keysOf(lines.filter((line) => line.startsWith("@")));
  return keysOf(lines)
    .filter((key) => !marked.includes(key))
    .sort()
    .at(-1);
}

/** One with a passphrase is left to the agent. */
function firstUsableKey(files: string[]): string | undefined {
  const opens = (file: string): boolean =>
    existsSync(file) && outputOf("ssh-keygen", ["-y", "-P", "", "-f", file]) !== "";
  const file = files.map(expandHome).find(opens);
  return file && readFileSync(file, "utf8");
}

/** The path in SSH_AUTH_SOCK, if it is that of a login which has ended. */
export function deadAgent(): string | undefined {
  const agent = process.env.SSH_AUTH_SOCK;
  return agent && !existsSync(agent) ? agent : undefined;
}

/** Fills in what `ssh HOST` would use. A host whose key is unknown is refused. */
export function resolveSsh(args: SshArgs): SshConnection {
  const invalid = (message: string, hint: string): DroidkilnError =>
    new DroidkilnError("SSH_SETTINGS", message, hint);
  const url = URL.parse(`ssh://${args.host.replace(/^ssh:\/\//, "")}`);
  if (!url?.hostname || url.password)
    throw invalid(
      "The SSH host is not of the form [USER@]HOST[:PORT].",
      "An example is builder@kvm1.example:22.",
    );
  const alias = url.hostname.replace(/^\[|\]$/g, "");
  // As in me@corp.example@host, whose first @ a URL escapes.
  const user = unescape(url.username);
  const option = sshConfigFor(alias, url.port, user);
  if ([...option("proxyjump"), ...option("proxycommand")].length > 0) {
    throw invalid(
      `The ssh config reaches ${alias} through a proxy, which droidkiln does not do.`,
      "Forward a local port with `ssh -L`, and name that.",
    );
  }
  const host = option("hostname")[0] ?? alias;
  const port = Number(option("port")[0] ?? (url.port || 22));
  const knownAs = option("hostkeyalias")[0] ?? (port === 22 ? host : `[${host}]:${port}`);
  const knownHostsFiles = [
    ...option("userknownhostsfile"),
    ...option("globalknownhostsfile"),
  ].flatMap((list) => list.split(" "));
  const hostKey =
    args.hostKey === undefined
      ? knownHostKey(knownAs, knownHostsFiles)
      : HOST_KEY.exec(args.hostKey)?.[0];
  if (!hostKey) {
    throw invalid(
      `No ed25519 or ECDSA host key is known for ${knownAs}.`,
      "Connect once with `ssh` and check the fingerprint, or give the key as hostKey.",
    );
  }
  const agent = process.env.SSH_AUTH_SOCK;
  return {
    host,
    port,
    user: option("user")[0] ?? user,
    hostKey,
    privateKey: args.privateKey ?? firstUsableKey(option("identityfile")),
    privateKeyPassword: args.privateKeyPassword,
    agentSocketPath: args.privateKey === undefined && agent && !deadAgent() ? agent : undefined,
  };
}
