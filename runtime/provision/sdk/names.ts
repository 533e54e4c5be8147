// Where a lock's names lie in an SDK.
import { DroidkilnError } from "../../../schemas/errors.ts";
import schema from "../../../schemas/sdk.schema.json" with { type: "json" };

const { SdkPackage, SdkLicense } = schema.definitions;

function safeName(name: string, { pattern }: { pattern: string }): string {
  if (new RegExp(pattern).test(name)) return name;
  const message = `The lock names ${JSON.stringify(name)}, which cannot be a file's name.`;
  throw new DroidkilnError("LOCK_INVALID", message, "Check any mirror, then run `droidkiln lock`.");
}

/** Where a package lives, relative to the SDK's root. */
export function packageFolder(path: string): string {
  return safeName(path, SdkPackage.properties.path).replaceAll(";", "/");
}

export function licenseFile(id: string): string {
  return `licenses/${safeName(id, SdkLicense.properties.id)}`;
}
