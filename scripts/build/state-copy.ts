import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { linkOrCopy, remove } from "../../runtime/host/files.ts";
import { codeOf } from "../../schemas/errors.ts";

const copyOf = (file: string): string => `${file}.whole`;

export function isWhole(file: string): Promise<boolean> {
  return readFile(file, "utf8")
    .then((text) => Boolean(JSON.parse(text)))
    .catch((error: unknown) => {
      if (error instanceof SyntaxError || codeOf(error) === "ENOENT") return false;
      throw error;
    });
}

/**
 * On a full disk Pulumi puts a cut state in place of the good one, and then of its backup. So a copy
 * is kept from before each run. An older state will do, because the claims tell what was built since.
 * Returns whether there is a state.
 */
export async function mendState(file: string): Promise<boolean> {
  if (!existsSync(file)) return false;
  if (await isWhole(file)) {
    await dropStateCopy(file);
    await linkOrCopy(file, copyOf(file));
    return true;
  }
  if (await isWhole(copyOf(file))) {
    await rename(copyOf(file), file);
    return mendState(file);
  }
  await remove(file);
  return false;
}

export function dropStateCopy(file: string): Promise<void> {
  return remove(copyOf(file));
}
