import * as pulumi from "@pulumi/pulumi";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { parseMib } from "../../schemas/sizes.ts";
import { isDeviceImage } from "../fleet/is-device-image.ts";
import type { FleetPlan } from "../fleet/placement.ts";
import { invalidSetting, type KubernetesArgs } from "./settings.ts";

/** What one pod runs, and how large its guest is. */
export interface PodDevice {
  reference: pulumi.Input<string>;
  /** Known for a `DeviceImage`. */
  imageId?: pulumi.Output<string>;
  /** Default: Kubernetes's, by which a node keeps what it has under any tag but `latest`. */
  pullPolicy?: pulumi.Output<string>;
  cores: number;
  memoryMib: number;
  diskMib: number;
  kvm: boolean;
}

/** The least that the emulator gives a data partition. */
const LEAST_DISK_MIB = 6 * 1024;

export function podDeviceOf(image: FleetPlan["image"], args: KubernetesArgs): PodDevice {
  const memoryMib = args.memory === undefined ? undefined : parseMib(args.memory);
  if (!isDeviceImage(image)) {
    if (memoryMib === undefined)
      throw invalidSetting(
        "memory is needed, as the image is given by its name.",
        "Give the spec's memory, as in 4G. The pods' limit follows from it.",
      );
    const cores = args.cores ?? 2;
    return { reference: image, cores, memoryMib, diskMib: LEAST_DISK_MIB, kvm: true };
  }
  if (!image.pushed) {
    throw new DroidkilnError(
      "IMAGE_NOT_PUSHED",
      "A cluster can run only an image that is in a registry.",
      "Build it for the docker target, with `push`.",
    );
  }
  const { machine, imageId } = image;
  return {
    reference: image.pushed,
    imageId,
    // A tag of the user's own moves to each new build.
    pullPolicy: pulumi
      .all([image.pushed, imageId])
      .apply(([pushed, id]) => (pushed.endsWith(`:${id.slice(-12)}`) ? "IfNotPresent" : "Always")),
    cores: args.cores ?? machine.cores,
    memoryMib: memoryMib ?? machine.memoryMib,
    diskMib: Math.max(machine.diskMib, LEAST_DISK_MIB),
    kvm: usesKvm(machine),
  };
}
