import type { Machine } from "../../schemas/generated/machine.ts";
import type { Guest } from "../android/guest.ts";
import type { Child } from "../host/child.ts";
import type { Controller } from "./emulator/controller.ts";
import type { Fit } from "./warm-state.ts";

/**
 * What runs Android. An engine works on machine folders: each holds all that a boot needs, names
 * nothing outside itself, and may be renamed, linked or copied to another host between boots.
 * The files of machine-files.ts (definition, adb key, certificates, logs) are not the engine's.
 */
export interface Engine {
  /** Fills `folder` with a machine that has never booted, from the `AndroidSdk` stage's output. */
  create(machine: Machine, systemFolder: string, folder: string): Promise<void>;

  /** Fills `to` with a machine that starts out as `from`. Booting it never changes `from`. */
  derive(machine: Machine, from: string, to: string, sharing: Sharing, use: Use): Promise<void>;

  /** Checks the host, then starts the machine, which writes to its own folder. */
  launch(machine: Machine, folder: string, options: LaunchOptions): Promise<EngineProcess>;

  /** Throws unless no process runs the machine in `folder` and its disks are sound. */
  assertStopped(folder: string): Promise<void>;

  /** Makes every later boot admit this adb key and no other. Missing if the engine cannot. */
  admitKey?: (folder: string, publicKey: string) => Promise<void>;

  /** Grows the data disk of a machine that was powered off. Missing if the engine cannot. */
  growDisk?: (folder: string, sizeMib: number) => Promise<void>;
}

export type Start = "warm" | "cold";

export interface Use {
  /** With `warm`, it also gets the saved memory, and the disks that match it. Default: `cold`. */
  start?: Start;
  /** Nothing that it writes is needed once its engine has ended. */
  disposable?: boolean;
}

/**
 * How a derived machine gets the files that it only reads. `link` makes hard links, so `from` may
 * then be removed. `refer` makes symbolic links, which also work across file systems, and `from`
 * must stay.
 */
export type Sharing = "link" | "refer";

export interface LaunchOptions {
  /** QEMU serves its screen on this Unix socket. */
  vncSocket?: string;
  /** The emulator opens its window on this X display. Without it there is no window. */
  xDisplay?: { name: string; authorityFile?: string };
  /** Instead of booting, gets ready to load the folder's warm state, which was saved with this. */
  restore?: Fit;
  /**
   * For whom `save` will be called, if at all. Only a machine that boots cold can save for others.
   * After a save for the next stage it proceeds, and what it then writes is for cold boots alone.
   */
  savesFor?: "itself" | "clones" | "the next stage";
  report: (line: string) => void;
}

export interface EngineProcess {
  readonly child: Child;
  /** As in "QEMU 7.2.19". */
  readonly description: string;
  readonly acceleration: "kvm" | "tcg";
  /** The guest's adbd, on loopback. */
  readonly adbPort: number;
  readonly fit: Fit;
  /** Only the emulator has one. */
  readonly controller?: Controller;
  /** Why `save` would be refused. */
  readonly saveObstacle?: Error;

  /** After a launch with `restore`: settles when the saved guest runs again. */
  restore(): Promise<void>;
  /**
   * As `restore`, for a guest that still admits a key of others. Only the one connection that
   * `connect` opens reaches its adbd, until the returned function is called. It goes with `admitKey`.
   */
  restoreForOne?: (connect: () => void) => Promise<() => Promise<void>>;
  /** Writes warm state into the machine's folder. Afterwards the engine is paused or has exited. */
  save(): Promise<void>;
  /** Lets the guest go on after `save`. Missing if saving ends the engine. */
  proceed?: () => Promise<void>;
  /** What the engine or the guest's console said last. */
  lastLines(): Promise<string>;
  /** Runs on every start once Android is ready: the engine's own checks and adjustments. */
  afterBoot(guest: Guest): Promise<void>;
  /** Writes a PNG of the screen with no help from the guest. */
  screenshot(path: string): Promise<void>;
  /** Asks for an orderly end. The guest has been synced. Does not wait. */
  powerOff(guest: Guest): Promise<void>;
  /** Asks the engine to exit whatever the guest is doing. Does not wait. */
  quit(): Promise<void>;
  /** Once it has exited: removes what it left behind, and says whether the end was orderly. */
  finish(): Promise<boolean>;
}
