import { getInstanceType } from "@pulumi/aws/ec2/getInstanceType.js";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { cannotRun, fewestCores, requireFit } from "../machine-size.ts";
import type { MachineNeeds, ProviderSettings } from "../provider.ts";

const M8I_CORES = [2, 4, 8, 16, 32, 48, 64, 96, 128, 192];
const CHOICES = "a C8i, M8i or R8i type such as m8i.xlarge, or an x86-64 metal one";

export function instanceTypeOf({ machineType }: ProviderSettings, needs: MachineNeeds): string {
  if (machineType) return machineType;
  const cores = fewestCores(M8I_CORES, needs);
  return `m8i.${{ 2: "large", 4: "xlarge" }[cores] ?? `${cores / 4}xlarge`}`;
}

export const isMetal = (type: string): boolean => type.includes(".metal");

/** EC2 itself says which types nest, so new ones need no change here. */
export async function checkInstanceType(type: string, needs: MachineNeeds): Promise<void> {
  const found = await getInstanceType({ instanceType: type }).catch((error: unknown) => {
    throw new DroidkilnError(
      "MACHINE_UNKNOWN",
      `EC2 did not describe the instance type ${type}: ${messageOf(error)}`,
      "Check your AWS credentials, aws:region, and that the region offers this type.",
    );
  });
  if (!found.supportedArchitectures.includes("x86_64"))
    throw cannotRun(type, "it is not x86-64", CHOICES);
  // The provider leaves an empty list out.
  const features = (found as Partial<typeof found>).supportedCpuFeatures ?? [];
  if (needs.kvm && !found.bareMetal && !features.includes("nested-virtualization"))
    throw cannotRun(type, "it has no nested virtualization", CHOICES);
  requireFit(type, { cores: found.defaultVcpus, memoryMib: found.memorySize }, needs);
}
