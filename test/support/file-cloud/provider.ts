// A provider whose VMs and images are files. Each change is a line in its journal.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { ProviderDefinition } from "../../../stacks/providers/provider.ts";

/** Like a cloud's plugin, it takes its place and its credentials from the stack config. */
function cloudFolder() {
  const config = new pulumi.Config("files");
  if (config.get("password") !== "hunter2-hunter2") throw new Error("The password is wrong.");
  if (!pulumi.runtime.isConfigSecret("files:password")) throw new Error("It is no longer secret.");
  return config.require("folder");
}

function file(kind: string, name: string, content: pulumi.Input<string>, options?: object) {
  const folder = cloudFolder();
  const made = new command.local.Command(
    name,
    {
      create: `cat > ${kind}/${name} && echo "make ${name}" >> journal`,
      delete: `test ! -e undeletable && rm -f ${kind}/${name} && echo "delete ${name}" >> journal`,
      stdin: content,
      dir: folder,
    },
    options,
  );
  return made.id.apply(() => `files/${name}`);
}

export const definition: ProviderDefinition = {
  configNamespace: "files",
  optionNames: ["colour"],
  create: ({ machineType }) => ({
    capturesRunning: true,
    check() {
      if (machineType === "flat")
        throw new DroidkilnError("CANNOT_NEST", "flat cannot nest.", "Choose another.");
    },
    findImage: async (name) =>
      existsSync(join(cloudFolder(), "images", name)) ? `files/${name}` : undefined,
    startVm({ name, image = "base", lifetimeSeconds, hostKey }, options) {
      const content = pulumi.jsonStringify({ image, lifetimeSeconds, hostKey });
      return {
        source: pulumi.unsecret(file("vms", name, content, options)),
        host: pulumi.output(`${name}.invalid`),
        port: pulumi.output(22),
        user: pulumi.output("admin"),
        hostKey: pulumi.output(hostKey.publicKey),
      };
    },
    capture: ({ name, source }) => file("images", name, source),
    publish: ({ name, candidate }) => file("images", name, candidate),
  }),
};
