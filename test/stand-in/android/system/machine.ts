import type { Socket } from "node:net";
import type { Command } from "../commands/call.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Adbd {
  connect(): Socket;
  stop(): Promise<void>;
}

export const ROOT = 0;
export const SYSTEM = 1000;
export const SHELL = 2000;

/** What the system needs from the wrapping that it runs in. Paths are the guest's. */
export interface Machine {
  display: Size;
  faults: string[];
  /** Set before any property file is read, as those of the kernel's command line are. */
  earlyProperties: Record<string, string>;
  /** Defaults that the product's overlay changes, by namespace. */
  settings: Record<string, Record<string, string>>;
  /** Commands that only this wrapping can carry out. */
  commands: Record<string, Command>;
  /** Where this process finds a path of the guest. */
  path(path: string): string;
  makeFolder(path: string, mode: number, uid: number, gid: number): void;
  /** Makes one file, or its removal, survive a loss of power. */
  fsync(path: string): void;
  startAdbd(uid: number): Promise<Adbd>;
  /** Sets the guest's clock, where it has one of its own. */
  setTime?(ms: number): void;
  power(action: "shutdown" | "reboot"): void;
  /** Ends the engine at once, with this as its last line. */
  crash(fault: "kernel-panic" | "exits-at-start"): void;
}
