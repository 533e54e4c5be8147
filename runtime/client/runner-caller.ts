// Runs actions in this process: in the device server, or beside an adb device.
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { replaceFiles, type Fields } from "../../schemas/actions/definition.ts";
import type { Upload } from "../../schemas/actions/files.ts";
import { validateArguments } from "../../schemas/actions/validate.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, Arguments, StreamName } from "../../schemas/generated/actions.ts";
import type { ActionCall, ActionRunner } from "../actions/contract.ts";
import type { Caller } from "./caller.ts";
import { setUploadsAside } from "./uploads.ts";

/** How the caller's files become paths on this host, and back. */
export interface FileExchange {
  /** A private folder, on the file system where `offer` keeps files. */
  folder(): Promise<string>;
  receive(upload: Upload, call: ActionCall): Promise<string>;
  /** Takes the file out of the call's scratch folder. */
  offer(path: string): Promise<unknown>;
  close(): Promise<void>;
}

type Name = ActionName | StreamName;

export class RunnerCaller implements Caller {
  readonly #runner: ActionRunner;
  readonly #files: FileExchange;

  constructor(runner: ActionRunner, files: FileExchange) {
    this.#runner = runner;
    this.#files = files;
  }

  async call(name: ActionName, args: Fields, signal: AbortSignal): Promise<Fields> {
    const call = this.#begin(signal);
    try {
      const result = await this.#runner.run(name, await this.#prepare(name, args, call), call);
      return await this.#offer(name, result);
    } finally {
      await call.end();
    }
  }

  async *stream(name: StreamName, args: Fields, signal: AbortSignal): AsyncIterable<Fields> {
    const call = this.#begin(signal);
    try {
      const results = this.#runner.stream(name, await this.#prepare(name, args, call), call);
      for await (const result of results) yield await this.#offer(name, result);
    } finally {
      await call.end();
    }
  }

  async close(): Promise<void> {
    await this.#runner.close().finally(() => this.#files.close());
  }

  #begin(signal: AbortSignal): ActionCall & { end(): Promise<void> } {
    let made: Promise<string> | undefined;
    return {
      signal,
      scratch: () =>
        (made ??= this.#files.folder().then((parent) => mkdtemp(join(parent, "call-")))),
      async end() {
        if (made) await rm(await made, { recursive: true, force: true });
      },
    };
  }

  async #prepare<N extends Name>(name: N, args: Fields, call: ActionCall): Promise<Arguments[N]> {
    const schema = actions[name].arguments;
    const { rest, uploads } = await setUploadsAside(schema, args);
    const receive = (index: unknown): unknown =>
      this.#files.receive(uploads[Number(index)] ?? "", call);
    const prepared = await replaceFiles(schema, validateArguments(name, rest), "upload", receive);
    call.signal.throwIfAborted();
    return prepared;
  }

  #offer(name: Name, result: object): Promise<Fields> {
    const offer = (path: unknown): unknown => this.#files.offer(String(path));
    return replaceFiles(actions[name].result, result as Fields, "download", offer);
  }
}
