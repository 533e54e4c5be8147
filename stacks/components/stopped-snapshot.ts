import { statSync } from "node:fs";
import type * as pulumi from "@pulumi/pulumi";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { imageId, type SourceLocations } from "../../schemas/stages.ts";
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
  /** `docker` needs a `DockerHost`. Default: `qemu`. */
  target?: TargetName;
}

/** An OCI image holds the device server, so a new droidkiln captures it again. */
function serverSource(): { server: string; sources: SourceLocations } {
  const path = packagePath("dist", "server.mjs");
  const server = sha256OfFile(path);
  return { server, sources: { [server]: { path, name: "server.mjs", size: statSync(path).size } } };
}

/** Proves that no engine runs the machine, and captures it with its manifest. */
export class StoppedSnapshot extends Stage<"snapshot"> {
  /** The id that the image will have once it is verified. */
  readonly imageId: string;

  constructor(name: string, args: StoppedSnapshotArgs, options?: pulumi.ComponentResourceOptions) {
    const { customization, display, imageName, target = "qemu" } = args;
    const { builder } = customization;
    const { server, sources } = target === "docker" ? serverSource() : {};
    const software = server ? { server, runtime: builder.host.runtimeName } : undefined;
    const inputs = { name: imageName, target, software };
    super(
      "StoppedSnapshot",
      name,
      { kind: "snapshot", inputs, builder, sources, after: [customization, display] },
      options,
    );
    this.imageId = imageId(imageName, this.key);
  }
}
