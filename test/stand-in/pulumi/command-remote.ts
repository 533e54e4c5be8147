// Follows provider/pkg/provider/remote/{connection,commandOutputs}.go of pulumi-command 1.2.1.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import ssh2, {
  type Client,
  type ClientChannel,
  type ConnectConfig,
  type ServerHostKeyAlgorithm,
} from "ssh2";
import type { Connection } from "./command-inputs.ts";
import { collectOutput, previousOutput, type Output, type Step } from "./command-output.ts";

function pinnedTo(hostKey: string): ConnectConfig {
  const key = ssh2.utils.parseKey(hostKey);
  if (key instanceof Error) throw new Error(`failed to parse host key: ${key.message}`);
  return {
    algorithms: { serverHostKey: [key.type as ServerHostKeyAlgorithm] },
    hostVerifier: (offered: Buffer) => offered.equals(key.getPublicSSH()),
  };
}

async function settingsOf(connection: Connection): Promise<ConnectConfig> {
  const { user = "root", password, privateKey, privateKeyPassword, hostKey } = connection;
  const key = privateKey !== undefined && ssh2.utils.parseKey(privateKey, privateKeyPassword);
  if (key instanceof Error) throw new Error(`ssh: ${key.message}`);
  const agent = connection.agentSocketPath ?? (process.env.SSH_AUTH_SOCK || undefined);
  if (agent !== undefined) {
    // An agent that does not answer is fatal, even where a key would do.
    const socket = connect(agent);
    await once(socket, "connect");
    socket.destroy();
  }
  return {
    username: user,
    password,
    tryKeyboard: password !== undefined,
    privateKey,
    passphrase: privateKeyPassword,
    // Go's client tries "publickey" once (client_auth.go of x/crypto/ssh), and the key comes first.
    agent: privateKey === undefined ? agent : undefined,
    // perDialTimeout covers only the TCP connection, not the handshake.
    readyTimeout: 0,
    ...(hostKey !== undefined && pinnedTo(hostKey)),
  };
}

async function dialOnce(connection: Connection, settings: ConnectConfig): Promise<Client> {
  const { host, port = 22, perDialTimeout = 15, password = "" } = connection;
  const sock = connect({ host, port, noDelay: true, timeout: perDialTimeout * 1000 });
  sock.once("timeout", () => sock.destroy(new Error(`dial tcp ${host}:${port}: i/o timeout`)));
  await once(sock, "connect");
  sock.setTimeout(0);
  const client = new ssh2.Client().on("error", () => {});
  client.on("keyboard-interactive", (_name, _text, _language, questions, answer) =>
    answer(questions.map(() => password)),
  );
  await once(client.connect({ ...settings, sock }), "ready").catch((error: Error) => {
    sock.destroy();
    const reason = error.message
      .replace(/^Host denied.*/, "ssh: host key mismatch")
      .replace(/^All configured authentication.*/, "ssh: unable to authenticate");
    throw new Error(`ssh: handshake failed: ${reason}`);
  });
  return client;
}

async function dial(connection: Connection, { signal, status }: Step): Promise<Client> {
  const settings = await settingsOf(connection);
  const { dialErrorLimit: limit = 10 } = connection;
  for (let dials = 1, pause = 100; ; dials++, pause = Math.min(pause * 1.5, 5000)) {
    try {
      return await dialOnce(connection, settings);
    } catch (error) {
      if (limit > -1 && dials > limit) {
        throw new Error(`after ${dials - 1} failed attempts: ${(error as Error).message}`);
      }
    }
    status(`Dial ${dials}/${limit === -1 ? "inf" : limit} failed: retrying`);
    await sleep(pause, undefined, { signal }).catch(() => {
      throw new Error("context canceled");
    });
  }
}

function exec(client: Client, script: string, env: Record<string, string>) {
  return new Promise<ClientChannel>((resolve, reject) => {
    client.exec(script, { env }, (error, channel) => (error ? reject(error) : resolve(channel)));
  });
}

/** ssh2 does not report a variable that sshd refuses, as Go's client does, so we look for it. */
async function refusedVariables(client: Client, env: Record<string, string>): Promise<string[]> {
  if (Object.keys(env).length === 0) return [];
  const channel = await exec(client, "env -0", env);
  const present = Buffer.concat(await channel.toArray())
    .toString()
    .split("\0");
  return Object.keys(env).filter((name) => !present.includes(`${name}=${env[name]}`));
}

/** A cancel stops only the dialing: a command that has started runs to its end. */
export async function runRemote(step: Step, connection: Connection): Promise<Output> {
  const { script, state } = step;
  const client = await dial(connection, step);
  try {
    const env = { ...state.environment, ...previousOutput(state) };
    for (const name of await refusedVariables(client, env)) {
      if (state.environment?.[name] !== undefined) {
        throw new Error(`could not set environment variable "${name}": ssh: setenv failed`);
      }
      step.warn(`Unable to set '${name}': the SSH server's AcceptEnv does not allow it.`);
    }
    const channel = await exec(client, script, env);
    channel.end(state.stdin ?? "");
    const ended = once(channel, "close").then(([status, killer]) => {
      if (killer) return `Process exited from signal ${killer.replace(/^SIG/, "")}`;
      if (typeof status === "number")
        return status ? `Process exited with status ${status}` : undefined;
      return "wait: remote command exited without exit status or exit signal";
    });
    return await collectOutput(step, { stdout: channel, stderr: channel.stderr }, ended);
  } finally {
    client.end();
  }
}
