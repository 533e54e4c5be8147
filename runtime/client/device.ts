import { isFields, type Fields } from "../../schemas/actions/definition.ts";
import { requireAction } from "../../schemas/actions/lookup.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, Methods, StreamName } from "../../schemas/generated/actions.ts";
import type { Caller } from "./caller.ts";
import { defaultDeadlineMs, startDeadline } from "./deadline.ts";
import { recordUntil } from "./record.ts";

export interface CallOptions {
  /** Cancels the action on the device too. The call rejects with the signal's reason, but `record` gives what it has. */
  signal?: AbortSignal;
  /** Default: 5 minutes (30 for files and saved state), plus any wait that the arguments ask for. */
  deadlineMs?: number;
}

/** One method for each action. `Package` is what may be named as an app. */
export interface Device<Package extends string = string> extends Methods<Package, CallOptions> {
  /** An action that is known only at run time, such as a model's tool call. */
  call(name: string, args?: Fields, options?: CallOptions): Promise<Fields>;
  stream(name: string, args?: Fields, options?: CallOptions): AsyncIterable<Fields>;
  /** Lets go of the connection. The device runs on. */
  close(): Promise<void>;
}

function requireKind(name: string, stream: boolean): ActionName | StreamName {
  const known = requireAction(name);
  if (actions[known].stream === stream) return known;
  const message = `${name} ${stream ? "does not stream" : "streams"}.`;
  throw new DroidkilnError("USAGE", message, `Use \`${stream ? "call" : "stream"}\`.`);
}

export function deviceOf(caller: Caller, defaults: Pick<CallOptions, "deadlineMs"> = {}): Device {
  async function call(
    given: string,
    args: Fields = {},
    options: CallOptions = {},
  ): Promise<Fields> {
    const name = requireKind(given, false) as ActionName;
    const ms = options.deadlineMs ?? defaults.deadlineMs ?? defaultDeadlineMs(actions[name], args);
    const deadline = startDeadline(name, actions[name], ms, options.signal);
    const { signal } = deadline;
    try {
      if (name === "record") return await recordUntil(caller, args, signal);
      // The deadline holds even where the work cannot be interrupted.
      return await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason as Error));
        caller.call(name, args, signal).then(resolve, reject);
      });
    } finally {
      deadline.clear();
    }
  }

  async function* stream(
    given: string,
    args: Fields = {},
    options: CallOptions = {},
  ): AsyncIterable<Fields> {
    const name = requireKind(given, true) as StreamName;
    const ms = options.deadlineMs ?? Infinity;
    const deadline = startDeadline(name, actions[name], ms, options.signal);
    try {
      yield* caller.stream(name, args, deadline.signal);
    } catch (error) {
      if (!deadline.signal.aborted) throw error;
    } finally {
      deadline.clear();
    }
    deadline.signal.throwIfAborted();
  }

  const methods = Object.entries(actions).map(([name, action]) => {
    const [first] = action.positional;
    const method = (args: unknown = {}, options?: CallOptions): unknown => {
      const fields = first === undefined || isFields(args) ? (args as Fields) : { [first]: args };
      return (action.stream ? stream : call)(name, fields, options);
    };
    return [name, method] as const;
  });
  const typed = Object.fromEntries(methods) as unknown as Methods<string, CallOptions>;
  return { ...typed, call, stream, close: () => caller.close() };
}
