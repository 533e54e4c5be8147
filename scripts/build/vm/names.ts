import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { homeFolder } from "../../../schemas/home.ts";
import type { BuildJob } from "../../../stacks/providers/job.ts";
import { shortName, VM_PROJECT } from "./backend-client.ts";

export function newSuffix(): string {
  return randomBytes(4).toString("hex");
}

/**
 * Never used twice: a kill in `stack init` or `stack rm` leaves a lock that `pulumi cancel` cannot
 * reach, and the same image name may stand in several projects or regions.
 */
export function newStackName(kind: "builder" | "image", { organization, owner }: BuildJob): string {
  return `${organization}/${VM_PROJECT}/${kind}-${owner}-${newSuffix()}`;
}

export function parseStackName(stack: string): { kind: string; owner: string } | undefined {
  const parts = stack.split("/");
  const [, kind, owner] = /^(builder|image)-([0-9a-f]{16})\b/.exec(shortName(stack)) ?? [];
  // Pulumi leaves the current project's name out.
  const isOurs = parts.length < 3 || parts[1] === VM_PROJECT;
  return isOurs && kind && owner ? { kind, owner } : undefined;
}

/** Held while an owner's builder is being driven from this machine. */
export function ownerLock(clientFolder: string, owner: string): string {
  return join(clientFolder, `${owner}.lock`);
}

/** Holds the keys to a VM that was kept. */
export function keptFolder(owner: string): string {
  return join(homeFolder(), "vm", "kept", owner);
}
