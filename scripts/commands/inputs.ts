import { existsSync } from "node:fs";
import { readMirrors, type Mirror } from "../../schemas/mirrors.ts";
import { packagePath } from "../../schemas/package-root.ts";

/** A file wins over a shipped spec of the same name. */
export function specFileOf(reference: string): string {
  const shipped = packagePath("images", `${reference}.yaml`);
  return !existsSync(reference) && /^[\w-]+$/.test(reference) && existsSync(shipped)
    ? shipped
    : reference;
}

export function mirrorsOf({ mirror }: { mirror?: string[] }): Mirror[] {
  return readMirrors(mirror);
}
