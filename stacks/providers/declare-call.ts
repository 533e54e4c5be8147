import * as pulumi from "@pulumi/pulumi";
import { quote } from "shlex";
import { lastLineOf } from "../../schemas/last-line.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { declareLocalCommand } from "../targets/local-command.ts";

export interface Call {
  /** As `loadProvider` takes it, or `fleet` for what all fleets of VMs do. */
  provider: string;
  /** A key of the provider's `resources`. */
  resource: string;
  /** JSON, which may hold outputs. It is stored as a secret. It must not change: use a new name. */
  input: unknown;
  /** A change replaces it. */
  triggers?: pulumi.Input<string>[];
}

/** Makes one of a provider's `resources` a Pulumi resource, and returns what its `create` did. */
export function declareCall<Result>(
  name: string,
  { triggers, ...call }: Call,
  options?: pulumi.CustomResourceOptions,
): pulumi.Output<Result> {
  // An image can outlive the installation that built it, so `prune` names its own.
  const run = `dist=${quote(packagePath("dist"))}; exec node "\${DROIDKILN_DIST:-$dist}/provider-call.js"`;
  const { stdout } = declareLocalCommand(
    name,
    {
      create: `${run} create`,
      delete: `${run} delete`,
      stdin: pulumi.secret(pulumi.jsonStringify(call)),
      triggers,
    },
    // An update would run `create` again.
    { ...options, ignoreChanges: ["create", "delete", "stdin"] },
  );
  return lastLineAsJson(stdout);
}

export function lastLineAsJson<Result>(stdout: pulumi.Output<string>): pulumi.Output<Result> {
  return pulumi.unsecret(stdout).apply((text) => JSON.parse(lastLineOf(text)) as Result);
}
