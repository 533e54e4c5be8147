import * as command from "@pulumi/command";
import type * as pulumi from "@pulumi/pulumi";

export function declareLocalCommand(
  name: string,
  args: command.local.CommandArgs,
  options: pulumi.CustomResourceOptions,
): command.local.Command {
  // Otherwise long output would break the next update or delete with "argument list too long".
  return new command.local.Command(name, { ...args, addPreviousOutputInEnv: false }, options);
}
