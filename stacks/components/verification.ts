import type * as pulumi from "@pulumi/pulumi";
import { imageOutput } from "../../schemas/stages.ts";
import { Stage } from "./stage.ts";
import type { StoppedSnapshot } from "./stopped-snapshot.ts";

export interface VerificationArgs {
  /** The capture to check. */
  snapshot: StoppedSnapshot;
}

/** Boots a fresh device from a snapshot and checks it. Only if it passes does `folder` become an image. */
export class Verification extends Stage<"verification"> {
  readonly imageId: string;

  constructor(
    name: string,
    { snapshot }: VerificationArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    const output = imageOutput(snapshot.imageId);
    super(
      "Verification",
      name,
      { kind: "verification", inputs: {}, builder: snapshot.builder, after: [snapshot], output },
      options,
    );
    this.imageId = snapshot.imageId;
  }
}
