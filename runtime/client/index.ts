// `droidkiln/client`. It needs only `fetch`, and importing it loads nothing of Node.
export type { Download, Upload } from "../../schemas/actions/files.ts";
export { DroidkilnError, type ErrorReport } from "../../schemas/errors.ts";
export type {
  ActionName,
  Element,
  Input,
  Observation,
  Output,
  Point,
  StreamName,
} from "../../schemas/generated/actions.ts";
export { connect, type ConnectOptions } from "./connect.ts";
export type { CallOptions, Device } from "./device.ts";
export {
  openFleet,
  type AcquireOptions,
  type Fleet,
  type LeasedDevice,
  type MemberStatus,
} from "./fleet.ts";
export { withImage, type DeviceOf, type ImageFacts, type Installed } from "./image.ts";
export { present, type Presentation } from "./present.ts";
export { toolDefinitions, type ToolFormats } from "./tools.ts";
