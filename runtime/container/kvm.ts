import { DroidkilnError } from "../../schemas/errors.ts";
import { runOnce } from "./run-once.ts";

/** The emulator's own way to name another node. Here it is a path on the Docker host. */
const kvmNode = (): string => process.env.ANDROID_EMULATOR_KVM_DEVICE ?? "/dev/kvm";

/**
 * The flags that let an ordinary user in a container open /dev/kvm. Only a container can tell the
 * node's group, as the Docker host may be another machine. `image` is any of ours.
 */
export async function kvmFlags(image: string): Promise<string[]> {
  const node = kvmNode();
  const device = `--device=${node}:/dev/kvm`;
  const probe = ["stat", "-c", "%g %a", "/dev/kvm"];
  const answer = await runOnce(image, probe, [device]).catch((error: unknown) => {
    if (!String(error).includes("device information")) throw error;
    throw new DroidkilnError(
      "KVM_UNAVAILABLE",
      `The Docker host has no ${node}.`,
      "In a VM turn on nested virtualization; on bare metal enable VT-x or AMD-V and load the kvm module; or point DOCKER_HOST at a Linux host that has KVM. `system: android-x86-9` runs without KVM.",
    );
  });
  const [group = "", octal = ""] = answer.trim().split(" ");
  const mode = Number.parseInt(octal, 8);
  if ((mode & 0o006) === 0o006) return [device];
  if ((mode & 0o060) === 0o060) return [device, `--group-add=${group}`];
  throw new DroidkilnError(
    "KVM_UNAVAILABLE",
    `Only its owner may open ${node} on the Docker host (mode ${octal}).`,
    `There, run \`sudo groupadd -f kvm && sudo chgrp kvm ${node} && sudo chmod 660 ${node}\`.`,
  );
}
