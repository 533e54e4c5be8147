import type * as pulumi from "@pulumi/pulumi";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { imageId } from "../../schemas/stages.ts";
import type { Customization } from "./customization.ts";
import type { DisplayStack } from "./display-stack.ts";
import { Stage } from "./stage.ts";

export interface StoppedSnapshotArgs {
  /** The machine to capture. */
  customization: Customization;
  /** Its display. It must run on the same build host. */
  display: DisplayStack;
  /** The start of the image's id. */
  imageName: string;
  /** Default: `qemu`. */
  target?: TargetName;
}

/** Proves that no engine runs the machine, and captures it with its manifest. */
export class StoppedSnapshot extends Stage<"snapshot"> {
  /** The id that the image will have once it is verified. */
  readonly imageId: string;

  constructor(name: string, args: StoppedSnapshotArgs, options?: pulumi.ComponentResourceOptions) {
    const { customization, display, imageName, target = "qemu" } = args;
    const inputs = { name: imageName, target };
    super(
      "StoppedSnapshot",
      name,
      { kind: "snapshot", inputs, builder: customization.builder, after: [customization, display] },
      options,
    );
    this.imageId = imageId(imageName, this.key);
  }
}
