import { actionsIn } from "../../schemas/actions/lookup.ts";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, Arguments, Result, StreamName } from "../../schemas/generated/actions.ts";
import type { AdbClient } from "../android/adb-client.ts";
import type { Controller } from "../engines/emulator/controller.ts";
import { finishesWithin, pollUntil } from "../host/deadline.ts";
import type { Context, Handlers, StateHandlers } from "./context.ts";
import type { ActionCall, ActionRunner } from "./contract.ts";
import { handlers, streams, takingTurns } from "./handlers/index.ts";
import { Recorder } from "./media/recorder.ts";
import { Memory } from "./memory.ts";
import { Queue } from "./queue.ts";
import { Session } from "./session.ts";

const RECONNECT_MS = 5000;
const CLOSE_TIMEOUT_MS = 5000;

export interface RunnerOptions {
  /** Asked on each use. It may throw, and gives another object once the machine has been replaced. */
  guest: () => AdbClient;
  controller?: () => Controller | undefined;
  /** For a device that differs from the usual. */
  openSession?: () => Session;
  replaced?: Partial<Handlers>;
  state?: StateHandlers;
  /** Wraps each turn, to share what is remembered with other processes. */
  aroundTurn?: <T>(memory: Memory, session: Session, turn: () => Promise<T>) => Promise<T>;
}

type AnyHandler = (args: object, context: Context) => Promise<object>;

/** A request was under way, so nobody knows how far it came. gRPC's codes are numbers. */
function isInterruption(error: unknown): boolean {
  return /^(ADB_FAILED|GUEST_TIMEOUT|\d+)$/.test(codeOf(error) ?? "");
}

function cancelled(): Error {
  return new DroidkilnError(
    "CANCELLED",
    "The action was cancelled.",
    "Part of it may have happened; observe the screen.",
  );
}

class Runner implements ActionRunner {
  readonly #options: RunnerOptions;
  readonly #handlers: Record<ActionName, AnyHandler>;
  readonly #queue = new Queue();
  readonly #memory = new Memory();
  readonly #recorder = new Recorder();
  readonly #underWay = new Set<AbortController>();
  #isClosed = false;
  #session: Session | undefined;

  constructor(options: RunnerOptions) {
    this.#options = options;
    const all = { ...handlers, ...options.replaced, ...options.state };
    this.#handlers = all as Record<ActionName, AnyHandler>;
  }

  /** A cancelled caller is answered at once. The device's turn lasts until keys and fingers are up. */
  async run<N extends ActionName>(
    name: N,
    args: Arguments[N],
    call: ActionCall,
  ): Promise<Result[N]> {
    this.#requirePossible(name, args);
    const { context, end } = this.#begin(call);
    const work = takingTurns.has(name)
      ? this.#perform(name, args, context)
      : context.inTurn(() => this.#perform(name, args, withinTurn(context)));
    return new Promise<Result[N]>((resolve, reject) => {
      context.signal.addEventListener("abort", () => reject(cancelled()));
      work.then((result) => resolve(result as Result[N]), reject);
    }).finally(end);
  }

  async *stream<N extends StreamName>(
    name: N,
    args: Arguments[N],
    call: ActionCall,
  ): AsyncIterable<Result[N]> {
    const { context, end } = this.#begin(call);
    try {
      yield* streams[name](args, context);
    } catch (error) {
      if (!context.signal.aborted) throw error;
    } finally {
      end();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const action of this.#underWay) action.abort(cancelled());
    await finishesWithin(this.#queue.drained(), CLOSE_TIMEOUT_MS);
    await this.#recorder.close();
    this.#session?.server.close();
  }

  #begin({ signal, scratch }: ActionCall): { context: Context; end: () => void } {
    if (signal.aborted || this.#isClosed) throw cancelled();
    const action = new AbortController();
    const cancel = (): void => action.abort(cancelled());
    signal.addEventListener("abort", cancel);
    this.#underWay.add(action);
    const { aroundTurn } = this.#options;
    const context: Context = {
      signal: action.signal,
      scratch,
      memory: this.#memory,
      recorder: this.#recorder,
      session: () => this.#currentSession(),
      inTurn: (work) =>
        this.#queue.run(action.signal, () =>
          aroundTurn ? aroundTurn(this.#memory, this.#currentSession(), work) : work(),
        ),
      step: (name, args) => this.#perform(name, args, withinTurn(context)),
    };
    const end = (): void => {
      signal.removeEventListener("abort", cancel);
      this.#underWay.delete(action);
    };
    return { context, end };
  }

  #currentSession(): Session {
    const guest = this.#options.guest();
    if (this.#session?.guest === guest) return this.#session;
    this.#session?.server.close();
    const { openSession, controller } = this.#options;
    return (this.#session = openSession?.() ?? new Session(guest, controller?.()));
  }

  /** A batch is refused whole, before its first step. */
  #requirePossible(name: ActionName, args: object): void {
    if (this.#options.state) return;
    const lacking = actionsIn(name, args).find((each) => actions[each].needs === "server");
    if (!lacking) return;
    const hint = "Use a device that `droidkiln start` made.";
    throw new DroidkilnError("NEEDS_SERVER", `\`${lacking}\` cannot be done over adb alone.`, hint);
  }

  async #perform(name: ActionName, args: object, context: Context): Promise<object> {
    const handle = this.#handlers[name];
    try {
      return await handle(args, context);
    } catch (error) {
      if (context.signal.aborted || !isInterruption(error)) throw error;
      if (actions[name].effect !== "read") {
        const uncertain = new DroidkilnError(
          "INPUT_UNCERTAIN",
          `\`${name}\` was interrupted, and may or may not have happened: ${messageOf(error)}`,
          "It was not sent again. Observe the device, and repeat it only if need be.",
        );
        throw Object.assign(uncertain, { cause: error });
      }
      if (codeOf(error) === "GUEST_TIMEOUT") throw error;
      const { guest, hasAdb } = context.session();
      await pollUntil(
        async () => context.signal.aborted || !hasAdb || guest.answers(),
        RECONNECT_MS,
      );
      return handle(args, context);
    }
  }
}

function withinTurn(context: Context): Context {
  return { ...context, inTurn: (work) => work() };
}

/** The actions of one device, in order. Runners share nothing, so devices never wait for each other. */
export function createRunner(options: RunnerOptions): ActionRunner {
  return new Runner(options);
}
