import { DroidkilnError } from "../../schemas/errors.ts";
import type {
  ActionName,
  Arguments,
  Restored,
  Result,
  StreamName,
} from "../../schemas/generated/actions.ts";
import type { ActionCall } from "./contract.ts";
import type { Recorder } from "./media/recorder.ts";
import type { Memory } from "./memory.ts";
import type { Session } from "./session.ts";

export interface Context extends ActionCall {
  /** Ask again after a pause: a reset replaces it. */
  session: () => Session;
  memory: Memory;
  recorder: Recorder;
  /** For an action that does not hold the device throughout: runs one part of it in order. */
  inTurn: <T>(work: () => Promise<T>) => Promise<T>;
  /** Runs another action within this one's turn. */
  step: (name: ActionName, args: object) => Promise<object>;
}

/** The actions that save or replace the machine itself. */
type StateName = { [N in ActionName]: Result[N] extends Restored ? N : never }[ActionName];

export type StateHandlers = {
  [N in StateName]: (args: Arguments[N], call: ActionCall) => Promise<Result[N]>;
};

export type Handler<N extends ActionName> = (
  args: Arguments[N],
  context: Context,
) => Promise<Result[N]>;

export type Handlers = { [N in Exclude<ActionName, StateName>]: Handler<N> };

export type Streams = {
  [N in StreamName]: (args: Arguments[N], context: Context) => AsyncIterable<Result[N]>;
};

export function badArguments(message: string, hint: string): DroidkilnError {
  return new DroidkilnError("BAD_ARGUMENTS", message, hint);
}
