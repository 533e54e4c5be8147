import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { pollUntil } from "../../../runtime/host/deadline.ts";
import { remove, writeWhole } from "../../../runtime/host/files.ts";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { isRunningPulumi } from "../../../schemas/processes.ts";
import type { StackConfig } from "../../../stacks/providers/job.ts";
import { quickStack } from "../automation.ts";
import { BuildProgress, type ProgressLine } from "../progress.ts";
import { shortName, type BackendClient } from "./backend-client.ts";

const DESTROY_TIMEOUT_MS = 30 * 60_000;
const DYING_TIMEOUT_MS = 60_000;
/** The last is what Pulumi says of a lock that was cut off while it was written. */
const LOCKED = /currently locked|\[409\] Conflict|unexpected end of JSON input/;
const quiet = { color: "never", suppressProgress: true } as const;

export interface StackSettings {
  config: StackConfig;
  /** As `pulumi stack init` takes it. Default: the backend's. */
  secretsProvider?: string;
}

/** Pulumi waits for running steps after one SIGINT, and ends at the second. Automation API sends one for each event. */
function interruptTwice(signal: AbortSignal): AbortSignal {
  const relay = new AbortController();
  signal.addEventListener("abort", () => {
    relay.abort();
    setTimeout(() => relay.signal.dispatchEvent(new Event("abort")), 1000).unref();
  });
  return relay.signal;
}

/** A stack that holds a builder or a kept image. */
export class InnerStack {
  readonly #client: BackendClient;
  readonly #line: ProgressLine;
  readonly #configFile: string;

  constructor(
    client: BackendClient,
    readonly name: string,
    line: ProgressLine,
  ) {
    this.#client = client;
    this.#line = line;
    this.#configFile = join(client.folder, `Pulumi.${shortName(name)}.yaml`);
  }

  get wasMadeHere(): boolean {
    return existsSync(this.#configFile);
  }

  async create({ config, secretsProvider = "default" }: StackSettings): Promise<void> {
    const entries = Object.entries(config);
    const plain = entries.flatMap(([key, { value, secret }]) => (secret ? [] : [[key, value]]));
    await writeWhole(this.#configFile, stringify({ config: Object.fromEntries(plain) as object }));
    const init = ["stack", "init", this.name, "--no-select", "--secrets-provider", secretsProvider];
    await this.#client.run(init);
    for (const [key, { value }] of entries.filter(([, { secret }]) => secret))
      await this.#client.run(["config", "set", "--secret", "--stack", this.name, key], value);
  }

  /** Returns the program's outputs. `signal` ends it at once, and running steps go unrecorded. */
  async up<T extends object>(
    program: () => T | Promise<T>,
    signal: AbortSignal,
  ): Promise<pulumi.Unwrap<T>> {
    const { output } = await import("@pulumi/pulumi");
    const { visibleError } = await import("../../../stacks/visible-error.ts");
    const stack = await quickStack(await this.#client.workspace(), this.name);
    const progress = new BuildProgress(this.#line);
    const values = {};
    const declare = async (): Promise<object> => {
      try {
        return { result: output(await program()).apply((all) => Object.assign(values, all)) };
      } catch (error) {
        throw visibleError(error);
      }
    };
    signal.throwIfAborted();
    const options = { ...quiet, onEvent: progress.onEvent, signal: interruptTwice(signal) };
    await stack.up({ ...options, program: declare }).catch((error: unknown) => {
      signal.throwIfAborted();
      throw progress.explain(error);
    });
    return values as pulumi.Unwrap<T>;
  }

  /**
   * Deletes its resources and then the stack. A lock is cleared if its process has ended here, or,
   * with `isOurs`, was on another machine.
   */
  async destroy({ isOurs }: { isOurs: boolean }): Promise<void> {
    const failure = await this.#tryDestroy();
    if (failure) {
      if (!LOCKED.test(failure.text)) throw failure.error;
      await this.#clearLock(failure.text, isOurs);
      const again = await this.#tryDestroy();
      if (again) throw again.error;
    }
    await this.#client.run(["stack", "rm", "--yes", "--stack", this.name]);
    await remove(this.#configFile);
  }

  async #tryDestroy(): Promise<{ text: string; error: DroidkilnError } | undefined> {
    const stack = await quickStack(await this.#client.workspace(), this.name);
    const progress = new BuildProgress(this.#line);
    const signal = interruptTwice(AbortSignal.timeout(DESTROY_TIMEOUT_MS));
    return stack.destroy({ ...quiet, onEvent: progress.onEvent, signal }).then(
      () => undefined,
      (error: unknown) => ({ text: messageOf(error), error: progress.explain(error) }),
    );
  }

  async #clearLock(refusal: string, isOurs: boolean): Promise<void> {
    const holders = [...refusal.matchAll(/created by \S*@(\S+) \(pid (\d+)\)/g)];
    const local = holders.filter(([, host]) => host === hostname()).map(([, , pid = ""]) => pid);
    const haveEnded = (): Promise<boolean> =>
      Promise.resolve(!local.map(Number).some(isRunningPulumi));
    const isKnown = isOurs || (local.length > 0 && local.length === holders.length);
    if (!isKnown || !(await pollUntil(haveEnded, DYING_TIMEOUT_MS))) {
      throw new DroidkilnError(
        "BUSY",
        `Another Pulumi is working on the stack ${this.name}.`,
        "Wait for it. If it is dead, run `pulumi cancel` on that stack.",
      );
    }
    await this.#client.run(["cancel", "--yes", "--stack", this.name]);
  }
}
