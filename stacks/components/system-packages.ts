import type * as pulumi from "@pulumi/pulumi";
import { requireReference } from "../../schemas/docker.ts";
import type { StageInputs } from "../../schemas/stages.ts";
import { containerPackages, DEFAULT_BASE, vmPackages } from "../../schemas/system-packages.ts";
import { VmHost } from "../targets/vm-host.ts";
import { Stage, type Builder } from "./stage.ts";

export interface SystemPackagesArgs {
  /** Its host must be a `DockerHost` or a `VmHost`. */
  builder: Builder;
  /** The image to start from. Default: `debian:13-slim`. On a VM it only names the VM's system. */
  base?: string;
  /** Any text, such as a date. A change installs the packages anew. No download or first boot is repeated. */
  refresh?: string;
}

type Choices = Pick<SystemPackagesArgs, "base" | "refresh">;

export function vmSystemInputs({
  base = "host",
  refresh,
}: Choices): StageInputs["system-packages"] {
  return { base, packages: vmPackages, refresh };
}

function containerInputs({
  base = DEFAULT_BASE,
  refresh,
}: Choices): StageInputs["system-packages"] {
  requireReference(base, "base");
  return { base, packages: containerPackages, refresh };
}

/** The base system with Node and the emulator's libraries. The other stages run on it. */
export class SystemPackages extends Stage<"system-packages"> {
  constructor(
    name: string,
    { builder, ...choices }: SystemPackagesArgs,
    options?: pulumi.ComponentResourceOptions,
  ) {
    const inputs = (builder.host instanceof VmHost ? vmSystemInputs : containerInputs)(choices);
    super("SystemPackages", name, { kind: "system-packages", inputs, builder }, options);
  }
}
