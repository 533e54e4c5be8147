import type { Fields } from "../../../schemas/actions/definition.ts";
import { actionLimits } from "../../../schemas/actions/protocol.ts";
import { validateArguments } from "../../../schemas/actions/validate.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { ActionName, StreamName } from "../../../schemas/generated/actions.ts";
import type { ActionRunner, Permission } from "../../actions/contract.ts";
import type { Caller } from "../../client/caller.ts";
import { RunnerCaller } from "../../client/runner-caller.ts";
import { limitReached } from "../limits.ts";
import { requirePermitted, switchedOff } from "./permissions.ts";
import { WaitingFiles } from "./waiting-files.ts";

/** A device's actions as remote callers get them, over HTTP and MCP. Files are references. */
export class ActionService implements Caller {
  readonly files: WaitingFiles;
  readonly denied: readonly Permission[];
  /** Called by `forget`. */
  readonly onForget: (() => Promise<unknown>)[] = [];
  readonly #makeRunner: () => ActionRunner;
  readonly #underWay = new Set<AbortController>();
  #current: Caller | undefined;

  /** `folder` is the service's own. */
  constructor(makeRunner: () => ActionRunner, folder: string, denied: readonly Permission[]) {
    this.files = new WaitingFiles(folder);
    this.denied = denied;
    this.#makeRunner = makeRunner;
  }

  get #caller(): Caller {
    return (this.#current ??= new RunnerCaller(this.#makeRunner(), this.files));
  }

  /** Throws what the call itself would, as far as that is known without its files. */
  check(name: ActionName | StreamName, args: Fields): void {
    requirePermitted(name, args, this.denied);
    validateArguments(name, args);
  }

  async call(name: ActionName, args: Fields, outer: AbortSignal): Promise<Fields> {
    requirePermitted(name, args, this.denied);
    return this.#counted(outer, (signal) => this.#caller.call(name, args, signal));
  }

  async *stream(name: StreamName, args: Fields, outer: AbortSignal): AsyncIterable<Fields> {
    requirePermitted(name, args, this.denied);
    const { signal, leave } = this.#enter(outer);
    try {
      yield* this.#caller.stream(name, args, signal);
    } finally {
      leave();
    }
  }

  async upload(
    name: string,
    chunks: AsyncIterable<Buffer>,
    declaredBytes: number,
    outer: AbortSignal,
  ): Promise<string> {
    if (this.denied.includes("files")) throw switchedOff("An upload", "files");
    return this.#counted(outer, (signal) => this.files.upload(name, chunks, declaredBytes, signal));
  }

  /** Cancels every call, and drops what callers have left here: refs, screens, files and MCP sessions. */
  async forget(): Promise<void> {
    const reason = new DroidkilnError("CANCELLED", "The device was taken away.", "Connect again.");
    for (const call of this.#underWay) call.abort(reason);
    const used = this.#current ?? this.files;
    this.#current = undefined;
    await Promise.all([used.close(), ...this.onForget.map((drop) => drop())]);
  }

  close(): Promise<void> {
    return this.forget();
  }

  async #counted<T>(outer: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal, leave } = this.#enter(outer);
    return work(signal).finally(leave);
  }

  #enter(outer: AbortSignal): { signal: AbortSignal; leave: () => void } {
    outer.throwIfAborted();
    if (this.#underWay.size >= actionLimits.callsUnderWay)
      throw limitReached(`${actionLimits.callsUnderWay} actions and uploads at a time`);
    const call = new AbortController();
    const follow = (): void => call.abort(outer.reason);
    outer.addEventListener("abort", follow);
    this.#underWay.add(call);
    const leave = (): void => {
      outer.removeEventListener("abort", follow);
      this.#underWay.delete(call);
    };
    return { signal: call.signal, leave };
  }
}
