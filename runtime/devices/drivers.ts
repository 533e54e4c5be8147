import { DroidkilnError } from "../../schemas/errors.ts";
import { bundleDriver } from "./bundle-driver.ts";
import { containerDriver } from "./container-driver.ts";
import type { DeviceDriver } from "./driver.ts";

/** By the target of the device's image. */
const drivers: Record<string, DeviceDriver> = { qemu: bundleDriver, docker: containerDriver };

export function driverOf({ target }: { target: string }): DeviceDriver {
  const driver = drivers[target];
  if (driver) return driver;
  throw new DroidkilnError(
    "TARGET_UNSUPPORTED",
    `This droidkiln cannot run devices of the target "${target}".`,
    "Upgrade droidkiln.",
  );
}
