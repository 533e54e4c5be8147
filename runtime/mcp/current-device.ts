import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replaceFiles, type Fields } from "../../schemas/actions/definition.ts";
import type { Download } from "../../schemas/actions/files.ts";
import { codeOf } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, StreamName } from "../../schemas/generated/actions.ts";
import type { Caller } from "../client/caller.ts";
import { choiceFor } from "../client/choose.ts";
import { openDevice, type DeviceChoice, type OpenedDevice } from "../client/local.ts";

/** The server has been restarted, with a new token or port. */
const MOVED = /^(UNAUTHORIZED|DEVICE_UNREACHABLE)$/;

/** The agent cannot name the place, so it overwrites nothing of the user's. */
function downloadSaver(name: ActionName | StreamName): (result: Fields) => Promise<Fields> {
  let folder: string | undefined;
  return (result) =>
    replaceFiles(actions[name].result, result, "download", async (file) => {
      folder ??= await mkdtemp(join(tmpdir(), "droidkiln-"));
      const path = join(folder, (file as Download).name);
      await (file as Download).save(path);
      return path;
    });
}

/** The device that `droidkiln mcp` drives. Once found, it never gives way to another by itself. */
export class CurrentDevice implements Caller {
  #choice: DeviceChoice;
  #opened: Promise<OpenedDevice> | undefined;

  constructor(choice: DeviceChoice) {
    this.#choice = choice;
  }

  get choice(): DeviceChoice {
    return this.#choice;
  }

  async use(choice: DeviceChoice): Promise<void> {
    const device = await openDevice(choice);
    const closing = this.close();
    [this.#opened, this.#choice] = [Promise.resolve(device), device.choice];
    await closing;
  }

  async call(name: ActionName, args: Fields, signal: AbortSignal): Promise<Fields> {
    if (!this.#opened) this.#choice = choiceFor(name, this.#choice);
    const attempt = async (): Promise<Fields> =>
      (await this.#device()).call(name, args, { signal });
    const result = await attempt().catch(async (error: unknown) => {
      if (!MOVED.test(codeOf(error) ?? "")) throw error;
      await this.close();
      // A proxy may have passed it on before it failed.
      if (codeOf(error) !== "UNAUTHORIZED" && actions[name].effect !== "read") throw error;
      return attempt();
    });
    return downloadSaver(name)(result);
  }

  async *stream(name: StreamName, args: Fields, signal: AbortSignal): AsyncIterable<Fields> {
    const save = downloadSaver(name);
    for await (const result of (await this.#device()).stream(name, args, { signal }))
      yield await save(result);
  }

  async close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    await (await opened?.catch(() => undefined))?.close();
  }

  async #device(): Promise<OpenedDevice> {
    const opening = (this.#opened ??= openDevice(this.#choice));
    try {
      const device = await opening;
      if (this.#opened === opening) this.#choice = device.choice;
      return device;
    } catch (error) {
      if (this.#opened === opening) this.#opened = undefined;
      throw error;
    }
  }
}
