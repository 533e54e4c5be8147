import { DroidkilnError, messageOf } from "../../schemas/errors.ts";

export function deviceUnreachable(url: string, cause: unknown): DroidkilnError {
  return new DroidkilnError(
    "DEVICE_UNREACHABLE",
    `No device answers at ${url}: ${messageOf(cause)}`,
    "Check the address, and that the device runs.",
  );
}
