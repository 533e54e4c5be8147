import { DroidkilnError } from "../../schemas/errors.ts";
import type { Guest } from "./guest.ts";

/** `specKey` is what the user asked for that needs it. */
export async function requireRoot(guest: Guest, specKey: string): Promise<void> {
  if (await guest.becomeRoot()) return;
  throw new DroidkilnError(
    "ROOT_REFUSED",
    `\`${specKey}\` needs root, and this system refuses \`adb root\`.`,
    `Remove \`${specKey}\` from the spec, or use a userdebug system.`,
  );
}
