import { loadSpec } from "../../../schemas/spec/load.ts";
import type { Spec } from "../../../schemas/generated/spec.ts";
import type { VmSource } from "../../components/device-image.ts";
import { projectRoot } from "../../project-root.ts";
import { refuseConfig, requireKnownOptions } from "../choice.ts";
import { loadProvider } from "../load.ts";
import { needsOf } from "../machine-size.ts";

/** Where and how large the VMs are. A `DeviceImage` that a provider built supplies what is left out. */
export interface VmChoice {
  /** `gcp`, `aws`, `freestyle` or `qcow2`. With it, the image's machine type and options do not apply. */
  provider?: string;
  /** Default: the smallest that fits. */
  machineType?: string;
  providerOptions?: Record<string, string>;
  /** The image's spec, for its size. Needed when the image is given by its reference. */
  spec?: string | Spec;
}

export async function sourceOf(choice: VmChoice, built?: Promise<VmSource>): Promise<VmSource> {
  const { provider, machineType, providerOptions: options = {}, spec } = choice;
  const inherited = await built;
  const needs =
    spec === undefined ? inherited?.needs : needsOf(loadSpec(spec, projectRoot()).machine);
  const hint = "Give it a DeviceImage that a provider builds, or name both `provider` and `spec`.";
  if (!needs) refuseConfig("A fleet of VMs must know the size of its devices.", hint);
  if (provider === undefined) {
    if (!inherited) refuseConfig("A fleet of VMs must know its provider.", hint);
    if (machineType !== undefined || choice.providerOptions)
      refuseConfig(
        "`machineType` and `providerOptions` belong to a provider.",
        "Name `provider` too.",
      );
    return { ...inherited, needs };
  }
  const definition = await loadProvider(provider);
  requireKnownOptions(provider, definition, options);
  const settings = { machineType, options };
  return { provider: definition.create(settings), settings, needs };
}
