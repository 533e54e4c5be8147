import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../schemas/errors.ts";
import type { TargetName } from "../schemas/generated/manifest.ts";
import { suggest } from "../schemas/nearest.ts";
import type { VmArgs } from "../schemas/vm.ts";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import { fleetKeys } from "./fleet/config.ts";

const NAMESPACE = "droidkiln";
const keys = [
  "spec",
  "target",
  "mirrors",
  "acceptLicenses",
  "bootTimeout",
  "base",
  "refresh",
  "push",
  "sshHost",
  "sshHostKey",
  "sshPrivateKey",
  "sshPrivateKeyPassword",
  "sshHome",
  "cacheFrom",
  "cacheTo",
  ...(["devices", "domain", "certificates", "listen", "token", "persistent", "deny"] as const),
  ...(["provider", "machineType", "providerOptions", "buildDeadline", "keepBuilder"] as const),
  ...fleetKeys,
] as const;

function refuseUnknownKeys(): void {
  for (const fullKey of Object.keys(pulumi.runtime.allConfig())) {
    const [namespace, key = ""] = fullKey.split(":");
    if (namespace !== NAMESPACE || keys.some((known) => known === key)) continue;
    throw new DroidkilnError(
      "CONFIG_INVALID",
      `Unknown stack config key ${fullKey}.${suggest(key, keys)}`,
      `Remove it with \`pulumi config rm ${fullKey}\`.`,
    );
  }
}

/** Reads the stack config, which docs/building.md describes. */
export function argsFromConfig(): DeviceImageArgs {
  refuseUnknownKeys();
  const config = new pulumi.Config(NAMESPACE);
  const get = (key: (typeof keys)[number]): string | undefined => config.get(key);
  // A list, or one value as `pulumi config set` stores it.
  const list = (key: (typeof keys)[number]): string[] | undefined =>
    get(key)?.startsWith("[")
      ? config.getObject<string[]>(key)
      : get(key)?.split(/\s+/).filter(Boolean);
  const [spec, host] = [get("spec"), get("sshHost")];
  if (!spec) {
    throw new DroidkilnError(
      "CONFIG_INVALID",
      "This stack names no spec.",
      "Run `pulumi config set droidkiln:spec images/NAME.yaml`.",
    );
  }
  // YAML reads some values as numbers or booleans.
  const options = config.getObject<Record<string, string | number | boolean>>("providerOptions");
  const login = {
    hostKey: get("sshHostKey"),
    privateKey: get("sshPrivateKey"),
    privateKeyPassword: get("sshPrivateKeyPassword"),
  };
  return {
    spec,
    target: get("target") as TargetName | undefined,
    ssh: host ? { host, home: get("sshHome"), ...login } : undefined,
    mirrors: list("mirrors"),
    acceptLicenses: list("acceptLicenses"),
    bootTimeout: get("bootTimeout"),
    base: get("base"),
    refresh: get("refresh"),
    push: get("push"),
    cacheFrom: list("cacheFrom"),
    cacheTo: get("cacheTo"),
    vm: {
      devices: config.getNumber("devices"),
      domain: get("domain"),
      certificates: get("certificates") as VmArgs["certificates"],
      listen: get("listen"),
      token: get("token"),
      persistent: config.getBoolean("persistent"),
      deny: list("deny") as VmArgs["deny"],
    },
    provider: get("provider"),
    machineType: get("machineType"),
    providerOptions:
      options &&
      Object.fromEntries(Object.entries(options).map(([key, value]) => [key, String(value)])),
    buildDeadline: get("buildDeadline"),
    keepBuilder: config.getBoolean("keepBuilder"),
  };
}
