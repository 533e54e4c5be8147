// `droidkiln/local`: finds a device as the commands do.
export { openDevice, type DeviceChoice, type OpenedDevice } from "./choose.ts";
