// What the interfaces (client, commands, HTTP, MCP) may ask of a device, wherever the action runs.
import type { ActionName, Arguments, Result, StreamName } from "../../schemas/generated/actions.ts";

export interface ActionCall {
  signal: AbortSignal;
  /** Makes a private folder for downloads on first use. The caller removes it. */
  scratch: () => Promise<string>;
}

/** What a device can switch off. */
export type Permission = "shell" | "files";

/**
 * The actions of one device. Arguments have been validated and have their defaults, and uploads
 * and downloads are paths on this host.
 */
export interface ActionRunner {
  run<N extends ActionName>(name: N, args: Arguments[N], call: ActionCall): Promise<Result[N]>;
  stream<N extends StreamName>(
    name: N,
    args: Arguments[N],
    call: ActionCall,
  ): AsyncIterable<Result[N]>;
  close(): Promise<void>;
}
