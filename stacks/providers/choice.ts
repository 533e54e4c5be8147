import { DroidkilnError } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import type { DeviceImageArgs } from "../components/device-image-args.ts";
import { requireProviderName } from "./load.ts";
import type { ProviderDefinition } from "./provider.ts";

const builderSettings = ["machineType", "providerOptions", "keepBuilder", "buildDeadline"] as const;

export function refuseConfig(message: string, hint: string): never {
  throw new DroidkilnError("CONFIG_INVALID", message, hint);
}

/** A provider implies its target. */
export function targetOf({
  target,
  provider,
}: Pick<DeviceImageArgs, "target" | "provider">): DeviceImageArgs["target"] {
  return target ?? (provider === undefined ? undefined : "kvm-vm");
}

/** The provider, if it makes an image on a builder of its own. Refuses settings that would be ignored. */
export function imageProviderOf(args: DeviceImageArgs): string | undefined {
  const { provider } = args;
  if (provider !== undefined) {
    requireProviderName(provider);
    if (targetOf(args) !== "kvm-vm")
      refuseConfig(
        `The ${args.target ?? ""} target has no providers.`,
        "Choose kvm-vm, or no provider.",
      );
  }
  if (provider === undefined || provider === "ssh") {
    const unused = builderSettings.find((name) => args[name]);
    if (unused)
      refuseConfig(
        `\`${unused}\` is for a provider that makes a VM image.`,
        "Name one, or leave it out.",
      );
    return undefined;
  }
  if (args.ssh)
    refuseConfig(`The ${provider} provider makes its own builder.`, "Leave the SSH settings out.");
  if (args.cacheFrom?.length || args.cacheTo) {
    const hint = "Leave it out. The provider keeps an image of the first boot instead.";
    refuseConfig(`The ${provider} provider takes no shared cache.`, hint);
  }
  const [forVm] = Object.entries(args.vm ?? {}).find(([, value]) => value !== undefined) ?? [];
  if (forVm) {
    const hint = "Leave it out here, and give it to the fleet or the VM that runs the image.";
    refuseConfig(`\`${forVm}\` belongs to a running VM, and no image holds it.`, hint);
  }
  deadlineOf(args);
  return provider;
}

export function deadlineOf({ buildDeadline = "3h" }: DeviceImageArgs): number {
  return parseDuration(buildDeadline);
}

export function requireKnownOptions(
  provider: string,
  { optionNames }: ProviderDefinition,
  options: Record<string, string>,
): void {
  const unknown = Object.keys(options).find((key) => !optionNames.includes(key));
  if (unknown === undefined) return;
  refuseConfig(
    `The ${provider} provider has no option "${unknown}".${suggest(unknown, optionNames)}`,
    optionNames.length > 0 ? `It has ${optionNames.join(", ")}.` : "It has none.",
  );
}

/** A name that every cloud takes: `[a-z][a-z0-9-]*`, with room left for a hash. */
export function familyOf(specName: string): string {
  const plain = specName.replace(/[^a-z0-9]/g, "-").replace(/^(?![a-z])/, "android-");
  return plain.slice(0, 50).replace(/-+$/, "");
}
