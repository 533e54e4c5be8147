import type * as pulumi from "@pulumi/pulumi";
import { treeServerFiles } from "../tree-server-files.ts";
import { Stage } from "./stage.ts";
import type { VirtualDevice } from "./virtual-device.ts";

export interface FirstBootArgs {
  /** The machine to boot. A copy is booted; the machine itself stays as it is. */
  device: VirtualDevice;
}

/** Boots once, tunes Android for automation, installs the tree server, and stops cleanly. Without KVM it can take half an hour. */
export class FirstBoot extends Stage<"first-boot"> {
  constructor(name: string, { device }: FirstBootArgs, options?: pulumi.ComponentResourceOptions) {
    super(
      "FirstBoot",
      name,
      { kind: "first-boot", ...treeServerFiles(), builder: device.builder, after: [device] },
      options,
    );
  }
}
