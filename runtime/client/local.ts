// `droidkiln/local`: finds a device as the commands do.
import { openDeviceBy, type DeviceChoice, type OpenedDevice } from "./choose.ts";

export type { DeviceChoice, OpenedDevice };

/** By default the only device that `start` made, or if it made none, the only other one. */
export function openDevice(choice: DeviceChoice = {}): Promise<OpenedDevice> {
  return openDeviceBy(choice);
}
