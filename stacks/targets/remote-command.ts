// The command provider has an SSH client of its own, Go's, which differs from ours and from OpenSSH.
import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../schemas/errors.ts";
import { throwVisibly } from "../visible-error.ts";
import type { SshConnection } from "./build-host.ts";
import { admits } from "./ssh-link.ts";
import { deadAgent } from "./ssh-settings.ts";

/** The provider's own limit is spent in 11 s, which a passing fault of the network can outlast. */
const DIAL_ERROR_LIMIT = 30;

type Inputs = Pick<command.remote.CommandArgs, "create" | "delete" | "stdin">;

const keyAdmitted = new WeakMap<SshConnection, Promise<boolean>>();

/** The provider dials the agent of its environment even if it has a key, and fails if that is gone. */
function requireNoDeadAgent(): void {
  const agent = deadAgent();
  if (!agent) return;
  throw new DroidkilnError(
    "SSH_SETTINGS",
    `SSH_AUTH_SOCK names ${agent}, which is gone, and Pulumi's command provider needs it to answer.`,
    "Run `unset SSH_AUTH_SOCK`, or point it at your running agent.",
  );
}

/**
 * The agent is left for the provider to find: its path lasts for one login, and a delete runs with
 * the stored inputs. Given a key, the provider never asks the agent, so a refused key is left out.
 */
async function providerConnection(
  connection: SshConnection,
): Promise<command.types.input.remote.ConnectionArgs> {
  requireNoDeadAgent();
  const { agentSocketPath, privateKey, privateKeyPassword, ...address } = connection;
  const key = { privateKey, privateKeyPassword };
  if (agentSocketPath && privateKey && !keyAdmitted.has(connection))
    keyAdmitted.set(connection, admits({ ...address, ...key }));
  const usesKey = (await keyAdmitted.get(connection)) ?? true;
  return { ...address, ...(usesKey && key), dialErrorLimit: DIAL_ERROR_LIMIT };
}

/** A step whose input is still being sent when its command ends fails with "EOF". */
function readingAllInput(line: Inputs["create"]): Inputs["create"] {
  return line && pulumi.output(line).apply((text) => text && `${text} && cat >/dev/null`);
}

export function declareRemoteCommand(
  name: string,
  { create, delete: remove, stdin }: Inputs,
  connection: SshConnection,
  options: pulumi.CustomResourceOptions,
): command.remote.Command {
  const args = {
    create: readingAllInput(create),
    delete: readingAllInput(remove),
    stdin,
    addPreviousOutputInEnv: false,
    connection: providerConnection(connection).catch(throwVisibly),
  };
  return new command.remote.Command(name, args, options);
}
