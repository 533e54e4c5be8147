import { getMachineTypes } from "@pulumi/gcp/compute/getMachineTypes.js";
import { getClientConfig } from "@pulumi/gcp/organizations/getClientConfig.js";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { cannotRun, fewestCores, requireFit } from "../machine-size.ts";
import type { MachineNeeds, ProviderSettings } from "../provider.ts";

/** Intel's, but for E2 and the memory-optimized ones. The API does not tell which can nest. */
const NESTING_SERIES = ["n1", "n2", "n4", "c2", "c3", "c4"];
const N2_CORES = [2, 4, 8, 16, 32, 48, 64, 80, 96, 128];
const CHOICES = `one of the series ${NESTING_SERIES.join(", ")}, such as n2-standard-4`;

export function machineTypeOf({ machineType }: ProviderSettings, needs: MachineNeeds): string {
  return machineType ?? `n2-standard-${fewestCores(N2_CORES, needs)}`;
}

/** A bare `custom-4-8192` is an N1. */
export const seriesOf = (type: string): string => type.replace(/^custom/, "n1").replace(/-.*/, "");

/** From the stack's config or the environment. `getMachineTypes` does not default to it. */
async function providersZone(): Promise<string> {
  const { zone } = await getClientConfig();
  if (zone) return zone;
  const hint = "Set gcp:zone in the stack's config, or GOOGLE_ZONE.";
  throw new DroidkilnError("CONFIG_INVALID", "No Compute Engine zone is set.", hint);
}

export async function checkMachineType(type: string, needs: MachineNeeds): Promise<void> {
  if (needs.kvm && !NESTING_SERIES.includes(seriesOf(type)))
    throw cannotRun(type, "its series has no nested virtualization", CHOICES);
  if (type.endsWith("-metal")) throw cannotRun(type, "bare metal is not supported on GCP", CHOICES);
  // The API lists no custom types.
  const [, cores, memoryMib] = /custom-(\d+)-(\d+)/.exec(type) ?? [];
  if (cores) return requireFit(type, { cores: Number(cores), memoryMib: Number(memoryMib) }, needs);

  const query = { zone: await providersZone(), filter: `name = ${JSON.stringify(type)}` };
  const [found] = (await getMachineTypes(query)).machineTypes;
  if (!found) {
    throw new DroidkilnError(
      "MACHINE_UNKNOWN",
      `This zone has no machine type ${type}.`,
      "`gcloud compute machine-types list --zones ZONE` lists them.",
    );
  }
  if (found.architecture === "ARM64") throw cannotRun(type, "it is not x86-64", CHOICES);
  requireFit(type, { cores: found.guestCpus, memoryMib: found.memoryMb }, needs);
}
