import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { VM_TARGET } from "../../schemas/vm.ts";
import { namesIn, readIfPresent } from "../host/files.ts";
import { stateFiles } from "../server/state-files.ts";
import { hostPaths } from "./layout.ts";

export async function keepsData(device: number | string): Promise<boolean> {
  const origin = join(hostPaths.devices, String(device), stateFiles.origin);
  return (await readIfPresent<{ persistent?: boolean }>(origin))?.persistent === true;
}

/** A device's data fits only the image that it came from. */
export async function requireNoKeptData(image: string): Promise<void> {
  for (const device of await namesIn(hostPaths.devices)) {
    if (!(await keepsData(device))) continue;
    throw new DroidkilnError(
      "STATE_MISMATCH",
      `Persistent device ${device} has data of ${image}, which a new image would lose. It runs on.`,
      `To discard it, run on the host: systemctl stop ${VM_TARGET} 'android-device@*' && rm -r ${hostPaths.devices}`,
    );
  }
}
