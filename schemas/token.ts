import { DroidkilnError } from "./errors.ts";

/** Returns a device's token without the space around it. `subject` names it in the error. */
export function requireToken(text: string, subject: string): string {
  if (/^[!-~]{16,512}$/.test(text.trim())) return text.trim();
  throw new DroidkilnError(
    "TOKEN_INVALID",
    `${subject} must be 16 to 512 printable ASCII characters, with no space.`,
    "`openssl rand -hex 32` makes a good one.",
  );
}
