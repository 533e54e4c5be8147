import type * as pulumi from "@pulumi/pulumi";
import type { Display } from "../../schemas/generated/manifest.ts";
import type { StageInputs } from "../../schemas/stages.ts";
import { displayPackages } from "../../schemas/system-packages.ts";
import { Stage, type Builder } from "./stage.ts";

export interface DisplayStackArgs {
  /** Where and how this stage runs. */
  builder: Builder;
  /** `none` makes a headless image. A change repeats only the snapshot and verification. Default: `viewer`. */
  display?: Display;
}

export function displayInputs(display: Display, hasSystem: boolean): StageInputs["display-stack"] {
  return { display, packages: hasSystem && display === "viewer" ? displayPackages : undefined };
}

/** How a device's screen reaches a browser. */
export class DisplayStack extends Stage<"display-stack"> {
  constructor(
    name: string,
    { builder, display = "viewer" }: DisplayStackArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    const after = builder.system ? [builder.system] : [];
    const inputs = displayInputs(display, builder.system !== undefined);
    super("DisplayStack", name, { kind: "display-stack", inputs, builder, after }, options);
  }
}
