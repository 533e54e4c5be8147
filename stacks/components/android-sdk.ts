import type * as pulumi from "@pulumi/pulumi";
import type { SourceLocations, StageInputs } from "../../schemas/stages.ts";
import { Stage, type Builder } from "./stage.ts";

export interface AndroidSdkArgs {
  /** Where and how this stage, and all that build on it, run. */
  builder: Builder;
  /** The SHA-256 of an ISO, or locked SDK packages whose licences the user has accepted. A change reruns every stage. */
  system: StageInputs["android-sdk"];
  /** Where the ISO is. Not needed for SDK packages. */
  sources?: SourceLocations;
}

/** Fetches Android: an ISO with its kernel and initrd, or the emulator with a system image. */
export class AndroidSdk extends Stage<"android-sdk"> {
  constructor(
    name: string,
    { builder, system, sources }: AndroidSdkArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    super("AndroidSdk", name, { kind: "android-sdk", inputs: system, builder, sources }, options);
  }
}
