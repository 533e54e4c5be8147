import { join } from "node:path";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatBytes, MIB } from "../../schemas/sizes.ts";
import { catchUp } from "../android/wake.ts";
import type { Start } from "../engines/engine.ts";
import { machineFiles } from "../engines/machine-files.ts";
import { copyMachine, engineOf } from "../engines/machine-folder.ts";
import { prepareAdbKey } from "../engines/own-key.ts";
import type { RunningMachine } from "../engines/running-machine.ts";
import { startMachine } from "../engines/start.ts";
import { dropWarmState, readWarmRecord } from "../engines/warm-state.ts";
import { writeJson } from "../host/files.ts";
import { requireSpace } from "../host/free-space.ts";
import { flush, replaceFolder } from "../host/replace-folder.ts";
import { Checkpoints } from "./checkpoints.ts";
import { makeFreshMachine, type DiskOptions } from "./device-disk.ts";
import type { Facts } from "./facts.ts";
import type { DeviceScreen } from "./screen.ts";
import { stateFiles } from "./state-files.ts";

const LARGEST_DISK_MIB = 1024 * 1024;
/** What an engine needs to start from the saved memory. */
const SPARE_BYTES = 2048 * MIB;

export interface MachineOptions extends DiskOptions {
  screen: DeviceScreen;
  /** Never uses the image's warm state. */
  cold?: boolean;
  bootTimeoutMs?: number;
}

/** What a start begins from. */
export type Source = "image" | "own disks" | { checkpoint: string };

/** A device's machine folder and the engine that runs it. The caller does one thing at a time. */
export class DeviceMachine {
  readonly checkpoints: Checkpoints;
  /** The latest engine, which may have ended. */
  running: RunningMachine | undefined;
  /** Its memory is on the disk, and no engine runs. */
  isSuspended = false;
  /** A disposable device that gets disks of its own, with which every engine can save. */
  isSavable = false;
  readonly #options: MachineOptions;
  readonly #folder: string;
  readonly #report: (line: string) => void;
  #latest: Pick<Facts, "start" | "coldReason" | "caveats"> = { caveats: [] };

  constructor(options: MachineOptions, report: (line: string) => void) {
    this.#options = options;
    this.#report = report;
    this.#folder = join(options.state, stateFiles.machine);
    this.checkpoints = new Checkpoints(options);
    prepareAdbKey();
  }

  get facts(): Facts {
    const { acceleration } = this.running?.engine ?? {};
    return { acceleration, ...this.#latest, checkpoints: this.checkpoints.names };
  }

  /** Ends any engine that runs, and returns when a new one's guest is ready. */
  async start(source: Source, signal: AbortSignal): Promise<void> {
    const { screen, cold, bootTimeoutMs } = this.#options;
    await this.running?.destroy();
    this.isSuspended = false;
    this.#latest = { caveats: [] };
    if (screen.launchOptions.xDisplay) this.#report("waiting for the display");
    await screen.waitForDisplay(signal);
    const { start, coldReason, caveats } = await startMachine(this.#folder, {
      ...screen.launchOptions,
      savesFor: "itself",
      prepare: (kind) => this.#prepare(source, kind),
      coldReason: cold && source === "image" ? "--cold asks for it" : undefined,
      bootTimeoutMs,
      signal,
      report: this.#report,
      onLaunch: (running) => (this.running = running),
    });
    this.#latest = { start, coldReason, caveats };
    prepareAdbKey();
    for (const caveat of caveats) this.#report(`restored, but ${caveat}`);
  }

  /** Where the image's warm state is of no use, the first reset boots, and saves that for the next ones. */
  async reset(savable: boolean, signal: AbortSignal): Promise<void> {
    this.isSavable = savable;
    await this.start("image", signal).catch((error: unknown) => {
      // There may be no room for the copy, and the next start needs none.
      if (!signal.aborted) this.isSavable = false;
      throw error;
    });
    const { running } = this;
    const { cold, image } = this.#options;
    const isWanted =
      this.#latest.start === "cold" && !cold && image.manifest.machine.warm !== false;
    if (!isWanted || !running?.engine.proceed) return;
    this.#report("saving this boot, for later resets");
    const failure = await failureOf(
      this.#save(running, {}).then(() => this.checkpoints.keepAsBaseline()),
    );
    if (failure) this.#report(messageOf(failure));
    await this.#goOn(running, signal);
  }

  /** This and the next three return the error of a failure that leaves the device as it was. */
  async checkpoint(running: RunningMachine, name: string, signal: AbortSignal): Promise<unknown> {
    const failure = await failureOf(
      this.#save(running, { keepsKey: true }).then(() => this.checkpoints.keep(name)),
    );
    await this.#goOn(running, signal);
    return failure;
  }

  async suspend(running: RunningMachine, signal: AbortSignal): Promise<unknown> {
    const failure = await failureOf(
      this.#save(running, { keepsKey: true }).then(() => flush(this.#folder)),
    );
    await (failure ? this.#goOn(running, signal) : running.destroy());
    this.isSuspended = !failure;
    return failure;
  }

  /** A host with no room or no port leaves the saved memory good for another try. */
  async resume(signal: AbortSignal): Promise<unknown> {
    try {
      await this.start("own disks", signal);
    } catch (error) {
      this.isSuspended =
        !this.running?.engine.child.running && !!(await readWarmRecord(this.#folder))?.fit;
      if (this.isSuspended) return error;
      throw error;
    }
    return undefined;
  }

  async resize(running: RunningMachine, diskMib: number, signal: AbortSignal): Promise<unknown> {
    const grow = async (draft: string): Promise<void> => {
      await copyMachine(this.#folder, draft);
      await engineOf(running.machine).growDisk?.(draft, diskMib);
      await writeJson(join(draft, machineFiles.definition), { ...running.machine, diskMib });
    };
    await running.stop();
    const failure = await failureOf(replaceFolder(this.#folder, this.#options.persistent, grow));
    await this.start("own disks", signal);
    return failure;
  }

  async #prepare(source: Source, start: Start): Promise<void> {
    if (source === "own disks") return;
    if (source !== "image") return this.checkpoints.bringBack(source.checkpoint);
    if (start === "warm" && this.checkpoints.hasBaseline)
      return this.checkpoints.bringBackBaseline();
    await makeFreshMachine(this.#options, start, this.isSavable);
  }

  /** A save that filled the disk would hold up this guest and every other, so room is asked for first. */
  async #save(running: RunningMachine, options: { keepsKey?: boolean }): Promise<void> {
    const bytes = running.machine.memoryMib * MIB + SPARE_BYTES;
    await requireSpace(this.#folder, bytes, "Saving the device's memory");
    await running.save(options);
  }

  /** After a save, which has paused or ended the engine. */
  async #goOn(running: RunningMachine, signal: AbortSignal): Promise<void> {
    const { proceed, child } = running.engine;
    if (!child.running) return this.start("own disks", signal);
    await dropWarmState(this.#folder);
    await proceed?.();
    for (const caveat of await running.whileAlive(catchUp(running.guest))) this.#report(caveat);
  }
}

const failureOf = (work: Promise<unknown>): Promise<unknown> =>
  work.then(
    () => undefined,
    (error: unknown) => error,
  );

export function requireGrowth({ machine }: RunningMachine, diskMib: number): void {
  if (!engineOf(machine).growDisk) {
    throw new DroidkilnError(
      "RESIZE_UNSUPPORTED",
      "The emulator's data disk cannot grow. Android encrypts it, so the host cannot resize its file system, and the emulator's own resizing erases the data.",
      "Raise `disk` in the spec and build again.",
    );
  }
  if (diskMib > machine.diskMib && diskMib <= LARGEST_DISK_MIB) return;
  throw new DroidkilnError(
    "USAGE",
    `A disk of ${formatBytes(machine.diskMib * MIB)} cannot become ${formatBytes(diskMib * MIB)}.`,
    `Give a larger size, up to ${formatBytes(LARGEST_DISK_MIB * MIB)}.`,
  );
}
