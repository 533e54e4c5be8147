import { DroidkilnError } from "../../schemas/errors.ts";
import { pollUntil } from "../host/deadline.ts";
import type { Guest } from "./guest.ts";
import { requireRoot } from "./root.ts";

const MOUNT_TIMEOUT_MS = 6000;

/** The ABI list names ARM with or without a bridge, so only the library itself is proof. */
export function hasArmBridge(guest: Guest): Promise<boolean> {
  return pollUntil(
    () => guest.succeeds(["test", "-s", "/system/lib/libhoudini.so"]),
    MOUNT_TIMEOUT_MS * guest.patience,
  );
}

/** Android-x86's own enable_nativebridge mounts the file, now and on every boot. */
export async function installArmBridge(guest: Guest, file: string): Promise<void> {
  await requireRoot(guest, "armBridge");
  await guest.pushAll([{ from: file, to: "/data/arm/houdini9_y.sfs" }]);
  await guest.run(["setprop", "persist.sys.nativebridge", "1"]);
  if (await hasArmBridge(guest)) return;
  throw new DroidkilnError(
    "ARM_BRIDGE_FAILED",
    "Android did not mount the ARM bridge: /system/lib/libhoudini.so is still empty.",
    "`armBridge` must be houdini9_y.sfs, the 32-bit bridge for Android-x86 9.",
  );
}
