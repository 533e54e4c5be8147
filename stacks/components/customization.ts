import type * as pulumi from "@pulumi/pulumi";
import type { CustomizationInputs } from "../../schemas/generated/manifest.ts";
import type { SourceLocations } from "../../schemas/stages.ts";
import type { FirstBoot } from "./first-boot.ts";
import { Stage } from "./stage.ts";

export interface CustomizationArgs {
  /** The state to start from. Every run gets a fresh copy of it. */
  firstBoot: FirstBoot;
  /** Locale, time zone, settings, apps, files and shell lines. A change reruns this stage and none before it. */
  changes: CustomizationInputs;
  /** Where each file that `changes` names by SHA-256 is. Default: none. */
  sources?: SourceLocations;
}

/** Applies what the spec asks for, reads it back, and stops cleanly. With nothing to apply, it does not boot. */
export class Customization extends Stage<"customization"> {
  constructor(
    name: string,
    { firstBoot, changes, sources }: CustomizationArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    const { builder } = firstBoot;
    super(
      "Customization",
      name,
      { kind: "customization", inputs: changes, builder, sources, after: [firstBoot] },
      options,
    );
  }
}
