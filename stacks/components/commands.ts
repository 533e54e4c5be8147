import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { SshConnection } from "../targets/build-host.ts";

export type StepResource = command.local.Command | command.remote.Command;

export interface StepCommand {
  create: string;
  delete: string;
  /** Goes to both on stdin. It is a secret, because a mirror's URL may hold a password. */
  request: unknown;
  connection?: SshConnection;
  /** Its work is done. Changes that no key covers, such as a mirror or an upgrade, then leave it alone. */
  settled: boolean;
}

/**
 * The only place that declares `@pulumi/command` resources. A step that must run again gets a new
 * name, so Pulumi creates the new one before it deletes the old.
 */
export function declareCommand(
  name: string,
  step: StepCommand,
  options: pulumi.CustomResourceOptions,
): StepResource {
  const { connection, settled } = step;
  const args = {
    create: step.create,
    delete: step.delete,
    stdin: pulumi.secret(JSON.stringify(step.request)),
    // Otherwise long output would break the delete with "argument list too long".
    addPreviousOutputInEnv: false,
  };
  const merged = { ...options, ignoreChanges: settled ? ["create", "delete", "stdin"] : [] };
  return connection
    ? new command.remote.Command(name, { ...args, connection }, merged)
    : new command.local.Command(name, args, merged);
}
