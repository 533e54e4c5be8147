import type * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { join } from "shlex";
import { packagePath } from "../../schemas/package-root.ts";
import type { CommandLines, FollowRequest, SshConnection } from "../targets/build-host.ts";
import { declareLocalCommand } from "../targets/local-command.ts";
import { declareRemoteCommand } from "../targets/remote-command.ts";

export type StepResource = command.local.Command | command.remote.Command;

export interface StepCommand extends CommandLines {
  /** Goes to each line on stdin. It is a secret, because it may hold a token or a mirror's password. */
  request: unknown;
  connection?: SshConnection;
  /** Its work is done. Changes that no key covers, such as a mirror or an upgrade, then leave it alone. */
  settled: boolean;
}

/**
 * Declares a stage's commands. A step that must run again gets a new name, so Pulumi creates the
 * new one before it deletes the old.
 */
export function declareCommand(
  name: string,
  step: StepCommand,
  options: pulumi.CustomResourceOptions,
): StepResource {
  const { connection, settled, follow, request } = step;
  const args = {
    create: step.create,
    delete: step.delete,
    stdin: pulumi.secret(JSON.stringify(request)),
  };
  const merged = { ...options, ignoreChanges: settled ? ["create", "delete", "stdin"] : [] };
  if (!connection) return declareLocalCommand(name, args, merged);
  if (!follow) return declareRemoteCommand(name, args, connection, merged);

  const start = declareRemoteCommand(`${name}-start`, args, connection, merged);
  const follower = {
    create: `exec ${join([process.execPath, packagePath("dist", "follow.js")])}`,
    request: { connection, words: follow, request } satisfies FollowRequest,
    settled,
  };
  return declareCommand(name, follower, { ...options, dependsOn: start });
}
