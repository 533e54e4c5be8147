// The commands before and after the StatefulSet: one checks capacity, and one follows the rollout.
import { existsSync } from "node:fs";
import { delimiter, join as joinPath } from "node:path";
import type * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { join } from "shlex";
import { packagePath } from "../../schemas/package-root.ts";
import { declareLocalCommand } from "../targets/local-command.ts";
import { ACCESS_KEYS, ROLLOUT_BUNDLE, type Access } from "./cluster/requests.ts";

export function hasKubectl(): boolean {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.some((folder) => existsSync(joinPath(folder, "kubectl")));
}

function accessOf(parent: pulumi.Resource): pulumi.Output<Access> {
  // A provider has its inputs as outputs, though its type does not say so.
  const provider = parent.getProvider("kubernetes:apps/v1:StatefulSet") as Access | undefined;
  const config = new pulumi.Config("kubernetes");
  const settings = ACCESS_KEYS.map((key) => [
    key,
    provider ? provider[key] : config.getSecret(key),
  ]);
  return pulumi.secret(Object.fromEntries(settings) as Access);
}

/** It runs again when its request has changed, or if it failed. */
export function declareClusterCommand(
  name: string,
  request: Record<string, unknown>,
  parent: pulumi.Resource,
): command.local.Command {
  return declareLocalCommand(
    name,
    {
      create: `exec ${join(["node", packagePath("dist", ROLLOUT_BUNDLE)])}`,
      stdin: pulumi.jsonStringify({ ...request, access: accessOf(parent) }),
    },
    { parent },
  );
}
