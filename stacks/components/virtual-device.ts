import type * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../../schemas/generated/machine.ts";
import type { AndroidSdk } from "./android-sdk.ts";
import { Stage } from "./stage.ts";

export interface VirtualDeviceArgs {
  /** The system to run. */
  sdk: AndroidSdk;
  /** Screen, memory, cores, disk and raw engine settings. A change repeats the first boot. */
  machine: Machine;
}

/** A machine that has never booted: disks for QEMU, or an AVD for the emulator. */
export class VirtualDevice extends Stage<"virtual-device"> {
  constructor(
    name: string,
    { sdk, machine }: VirtualDeviceArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    super(
      "VirtualDevice",
      name,
      { kind: "virtual-device", inputs: { machine }, builder: sdk.builder, after: [sdk] },
      options,
    );
  }
}
