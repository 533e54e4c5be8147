import type { Fields } from "../../schemas/actions/definition.ts";
import type { ActionName, StreamName } from "../../schemas/generated/actions.ts";

/** Carries unchecked arguments to a device, over HTTP or within this process. */
export interface Caller {
  call(name: ActionName, args: Fields, signal: AbortSignal): Promise<Fields>;
  stream(name: StreamName, args: Fields, signal: AbortSignal): AsyncIterable<Fields>;
  close(): Promise<void>;
}
