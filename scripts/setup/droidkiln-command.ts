import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../schemas/errors.ts";
import { checkoutPath } from "./checkout.ts";

/** A folder for PATH whose `droidkiln` is this checkout's. */
export async function droidkilnFolder(): Promise<string> {
  const folder = checkoutPath("node_modules/.cache/bin");
  await mkdir(folder, { recursive: true });
  await symlink("../../../dist/droidkiln.js", join(folder, "droidkiln")).catch((error: unknown) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
  return folder;
}
