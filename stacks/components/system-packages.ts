import type * as pulumi from "@pulumi/pulumi";
import { requireReference } from "../../schemas/docker.ts";
import { containerPackages, DEFAULT_BASE } from "../../schemas/system-packages.ts";
import { Stage, type Builder } from "./stage.ts";

export interface SystemPackagesArgs {
  /** Its host must be a `DockerHost`. */
  builder: Builder;
  /** The image to start from. Default: `debian:13-slim`. */
  base?: string;
  /** Any text, such as a date. A change installs the packages anew. No download or first boot is repeated. */
  refresh?: string;
}

/** The base system with Node and the emulator's libraries. The other stages run on it. */
export class SystemPackages extends Stage<"system-packages"> {
  constructor(
    name: string,
    { builder, base = DEFAULT_BASE, refresh }: SystemPackagesArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    requireReference(base, "base");
    const inputs = { base, packages: containerPackages, refresh };
    super("SystemPackages", name, { kind: "system-packages", inputs, builder }, options);
  }
}
