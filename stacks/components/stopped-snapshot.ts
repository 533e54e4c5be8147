import { statSync } from "node:fs";
import type * as pulumi from "@pulumi/pulumi";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { imageId, type SourceLocations, type StageInputs } from "../../schemas/stages.ts";
import { nameByContent, RUNTIME_BUNDLE, SERVER_BUNDLE } from "../targets/bundles.ts";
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
  /** `docker` needs a `DockerHost`, and `kvm-vm` a `VmHost`. Default: `qemu`. */
  target?: TargetName;
}

/** An OCI or machine image holds the device server, so a new droidkiln captures it again. */
export function snapshotInputs(name: string, target: TargetName): StageInputs["snapshot"] {
  if (target === "qemu") return { name, target };
  return {
    name,
    target,
    software: { server: sha256OfFile(SERVER_BUNDLE), runtime: nameByContent(RUNTIME_BUNDLE) },
  };
}

function serverSource(sha256 = ""): SourceLocations {
  const { size } = statSync(SERVER_BUNDLE);
  return { [sha256]: { path: SERVER_BUNDLE, name: "server.mjs", size } };
}

/** Proves that no engine runs the machine, and captures it with its manifest. */
export class StoppedSnapshot extends Stage<"snapshot"> {
  /** The id that the image will have once it is verified. */
  readonly imageId: string;

  constructor(name: string, args: StoppedSnapshotArgs, options?: pulumi.ComponentResourceOptions) {
    const { customization, display, imageName, target = "qemu" } = args;
    const { builder } = customization;
    const inputs = snapshotInputs(imageName, target);
    const sources = target === "docker" ? serverSource(inputs.software?.server) : undefined;
    super(
      "StoppedSnapshot",
      name,
      { kind: "snapshot", inputs, builder, sources, after: [customization, display] },
      options,
    );
    this.imageId = imageId(imageName, this.key);
  }
}
