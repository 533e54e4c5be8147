// From the options of `droidkiln build` to the arguments of the program.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { nameOfCache, parseCacheSettings } from "../../schemas/cache.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import type { VmArgs } from "../../schemas/vm-settings.ts";
import type { DeviceImageArgs } from "../../stacks/components/device-image-args.ts";
import { targetOf } from "../../stacks/providers/choice.ts";
import type { SshArgs } from "../../stacks/targets/ssh-settings.ts";

export interface PlaceOptions {
  target?: TargetName;
  provider?: string;
  ssh?: string;
  sshKey?: string;
  sshHostKey?: string;
  sshHome?: string;
}

export interface BuildOptions extends PlaceOptions {
  preview?: boolean;
  mirror?: string[];
  acceptLicense?: string[];
  bootTimeout?: string;
  cacheFrom?: string[];
  cacheTo?: string;
  base?: string;
  refresh?: boolean;
  push?: string;
  devices?: string;
  domain?: string;
  tokenFile?: string;
  persistent?: boolean;
  deny?: VmArgs["deny"];
  machineType?: string;
  providerOption?: string[];
  config?: string[];
  deadline?: string;
  keepBuilder?: boolean;
}

/** The text is not repeated, as it may be a secret. */
function pairsOf(option: string, form: RegExp, texts: string[]): Record<string, string> {
  const pairs = texts.map((text) => {
    const [, key = "", value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (form.test(key)) return [key, value] as const;
    const example = option === "--config" ? "gcp:project=my-project" : "subnet=builders";
    throw new DroidkilnError("USAGE", `${option} takes KEY=VALUE.`, `An example is ${example}.`);
  });
  return Object.fromEntries(pairs);
}

/** The stack config of a cloud's plugin. */
export function configOf({ config = [], provider }: BuildOptions): Record<string, string> {
  const pairs = pairsOf("--config", /^[\w-]+:[\w-]+$/, config);
  const stray = Object.keys(pairs).find((key) => !provider || !key.startsWith(`${provider}:`));
  if (stray === undefined) return pairs;
  const hint = "It takes the settings of the chosen provider's plugin, such as gcp:project.";
  throw new DroidkilnError("USAGE", `--config has no use for ${stray}.`, hint);
}

function sshOf({
  ssh: host,
  sshKey,
  sshHostKey: hostKey,
  sshHome: home,
}: PlaceOptions): SshArgs | undefined {
  if (host) return { host, hostKey, home, privateKey: sshKey && readFileSync(sshKey, "utf8") };
  if ((host ?? sshKey ?? hostKey ?? home) === undefined) return undefined;
  const hint = "Give --ssh HOST. To build on this machine, leave every --ssh option out.";
  throw new DroidkilnError("USAGE", "--ssh names no host.", hint);
}

export function argsOf(file: string, options: BuildOptions): DeviceImageArgs {
  const { devices, domain, tokenFile, providerOption } = options;
  const cache = parseCacheSettings(options, process.cwd());
  return {
    spec: resolve(file),
    target: targetOf(options),
    ssh: sshOf(options),
    vm: {
      devices: devices === undefined ? undefined : Number(devices),
      domain,
      persistent: options.persistent,
      deny: options.deny,
      token: tokenFile && readFileSync(tokenFile, "utf8"),
    },
    mirrors: options.mirror,
    acceptLicenses: options.acceptLicense,
    bootTimeout: options.bootTimeout,
    cacheFrom: cache?.from.map(nameOfCache),
    cacheTo: cache?.to && nameOfCache(cache.to),
    base: options.base,
    push: options.push,
    provider: options.provider,
    machineType: options.machineType,
    providerOptions: providerOption && pairsOf("--provider-option", /^\w+$/, providerOption),
    keepBuilder: options.keepBuilder,
    buildDeadline: options.deadline,
  };
}
