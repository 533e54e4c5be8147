import * as pulumi from "@pulumi/pulumi";
import { distance } from "fastest-levenshtein";
import { DroidkilnError } from "../schemas/errors.ts";
import type { TargetName } from "../schemas/generated/manifest.ts";
import { suggest } from "../schemas/nearest.ts";
import type { VmArgs } from "../schemas/vm-settings.ts";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import {
  configCount,
  configMap,
  configSwitch,
  configText,
  configVerbatim,
  configWords,
  NAMESPACE,
} from "./config-values.ts";
import { fleetKeys } from "./fleet/config.ts";
import type { SshArgs } from "./targets/ssh-settings.ts";

const sshKeys = ["sshHostKey", "sshPrivateKey", "sshPrivateKeyPassword", "sshHome"];

export const configKeys = [
  ...["spec", "target", "mirrors", "acceptLicenses", "bootTimeout", "base", "refresh", "push"],
  ...["sshHost", ...sshKeys, "cacheFrom", "cacheTo"],
  ...["devices", "domain", "certificates", "listen", "token", "persistent", "deny"],
  ...["provider", "machineType", "providerOptions", "buildDeadline", "keepBuilder"],
  ...fleetKeys,
];

const invalid = (message: string, hint: string): Error =>
  new DroidkilnError("CONFIG_INVALID", message, hint);

function refuseUnreadKeys(): void {
  for (const fullKey of Object.keys(pulumi.runtime.allConfig())) {
    const [namespace = "", key = ""] = fullKey.split(":");
    const removal = `Remove it with \`pulumi config rm ${fullKey}\``;
    const isKnown = configKeys.includes(key);
    if (namespace === NAMESPACE) {
      if (isKnown) continue;
      const message = `Unknown stack config key ${fullKey}.${suggest(key, configKeys)}`;
      throw invalid(message, `${removal}.`);
    }
    // Pulumi gives a key that is set with no prefix the project's name as one.
    const isMeantForUs = namespace === pulumi.getProject() || distance(namespace, NAMESPACE) <= 2;
    if (isKnown && isMeantForUs)
      throw invalid(`Nothing reads ${fullKey}.`, `${removal}, and set ${NAMESPACE}:${key}.`);
  }
}

function sshFromConfig(): SshArgs | undefined {
  const host = configText("sshHost");
  if (host !== undefined) {
    return {
      host,
      home: configText("sshHome"),
      hostKey: configText("sshHostKey"),
      privateKey: configVerbatim("sshPrivateKey"),
      privateKeyPassword: configVerbatim("sshPrivateKeyPassword"),
    };
  }
  const stray = sshKeys.find((key) => configVerbatim(key) !== undefined);
  if (!stray) return undefined;
  throw invalid(
    `droidkiln:${stray} needs a host. With none, the build would run on this machine.`,
    `Run \`pulumi config set droidkiln:sshHost HOST\`, or \`pulumi config rm droidkiln:${stray}\`.`,
  );
}

/** Reads the stack config, which docs/building.md describes. */
export function argsFromConfig(): DeviceImageArgs {
  refuseUnreadKeys();
  const spec = configText("spec");
  if (!spec)
    throw invalid("This stack names no spec.", "Run `pulumi config set droidkiln:spec FILE`.");
  // YAML reads some values as numbers or booleans.
  const options = configMap("providerOptions");
  return {
    spec,
    target: configText("target") as TargetName | undefined,
    ssh: sshFromConfig(),
    mirrors: configWords("mirrors", /,?\s+/),
    acceptLicenses: configWords("acceptLicenses", /[\s,]+/),
    bootTimeout: configText("bootTimeout"),
    base: configText("base"),
    refresh: configText("refresh"),
    push: configText("push"),
    cacheFrom: configWords("cacheFrom"),
    cacheTo: configText("cacheTo"),
    vm: {
      devices: configCount("devices"),
      domain: configText("domain"),
      certificates: configText("certificates") as VmArgs["certificates"],
      listen: configText("listen"),
      token: configVerbatim("token"),
      persistent: configSwitch("persistent"),
      deny: configWords("deny", /[\s,]+/) as VmArgs["deny"],
    },
    provider: configText("provider"),
    machineType: configText("machineType"),
    providerOptions:
      options &&
      Object.fromEntries(Object.entries(options).map(([key, value]) => [key, String(value)])),
    buildDeadline: configText("buildDeadline"),
    keepBuilder: configSwitch("keepBuilder"),
  };
}
