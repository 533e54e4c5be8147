// Gives the YAML in the docs to the readers that a user's file would meet.
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { vmPaths } from "../../../schemas/vm.ts";
import { checkVmSettings, vmFiles } from "../../../schemas/vm-settings.ts";
import { argsFromConfig } from "../../../stacks/config.ts";
import { hostsFromConfig } from "../../../stacks/fleet/config.ts";
import { sharesOf } from "../../../stacks/fleet/shares.ts";
import { checkSettings } from "../../../stacks/kubernetes/settings.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

function checkStackConfig(config) {
  const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const entries = Object.entries({ "droidkiln:spec": "shop.yaml", ...config });
  pulumi.runtime.setAllConfig(
    Object.fromEntries(entries.map(([key, value]) => [key, asText(value)])),
  );
  vmFiles(argsFromConfig().vm);
  checkSettings(config["droidkiln:fleetKubernetes"] ?? {});
  const hosts = hostsFromConfig();
  if (hosts) sharesOf("ci", config["droidkiln:fleetCount"], hosts);
}

/** An excerpt gets a name and a system, the files that it names are made, and a checksum is made up. */
function checkSpec(text) {
  const [{ name }, filled] = [parse(text), text.replace('"…"', "a".repeat(64))];
  const spec = name ? filled : `name: shop\nsystem: android-x86-9\n${filled}`;
  const named = text.match(/(?<=[ []\b)[\w./-]+(\.apk|-splits)\b/g) ?? [];
  const files = named.map((path) => [
    path.endsWith(".apk") ? path : `${path}/base.apk`,
    `PK\x03\x04${path}`,
  ]);
  loadSpec(
    "spec.yaml",
    writeFiles(scratchFolder(), { ...Object.fromEntries(files), "spec.yaml": spec }),
  );
}

export function checkYaml({ value }) {
  const { config, write_files: cloudInitFiles } = parse(value);
  if (config) return checkStackConfig(config);
  if (!cloudInitFiles) return checkSpec(value);
  checkVmSettings(JSON.parse(cloudInitFiles.find(({ path }) => path === vmPaths.settings).content));
}
