import { DroidkilnError } from "../../schemas/errors.ts";
import type { AdbClient } from "./adb-client.ts";

/** Configurations also have an mRotation, but spell it ROTATION_0. */
const ROTATION = /\bmRotation=([0-3])\b/;

export interface Geometry {
  /** In quarter turns. */
  rotation: number;
  /** As the screen is turned now. */
  width: number;
  height: number;
  /** Neither turned nor resized, so its pixels are the panel's. */
  isNative: boolean;
}

/** From `dumpsys window displays`. Other displays may come before the default one. */
export function parseGeometry(dump: string): Geometry | undefined {
  const display = dump.slice(Math.max(0, dump.search(/Display: mDisplayId=0\b/)));
  const [, panel, width, height] = /\binit=(\d+x\d+).*\bcur=(\d+)x(\d+)/.exec(display) ?? [];
  const [, rotation] = ROTATION.exec(display) ?? [];
  if (!width || !height || !rotation) return undefined;
  return {
    rotation: Number(rotation),
    width: Number(width),
    height: Number(height),
    isNative: rotation === "0" && panel === `${width}x${height}`,
  };
}

/** An app may hold its own orientation, so only the window manager knows; the settings do not. */
export async function readGeometry(guest: AdbClient): Promise<Geometry> {
  const dump = (section: string): Promise<string> => guest.run(["dumpsys", "window", section]);
  const displays = await dump("displays");
  // Older releases print the rotation only with the windows.
  const geometry =
    parseGeometry(displays) ?? parseGeometry(`${displays}\n${await dump("windows")}`);
  if (geometry) return geometry;
  throw new DroidkilnError(
    "GUEST_COMMAND_FAILED",
    "`dumpsys window` names no screen size or no rotation.",
    "The window manager may be restarting; try again.",
  );
}

export async function lockRotation(guest: AdbClient, quarterTurns: number): Promise<void> {
  await guest.run(["settings", "put", "system", "user_rotation", String(quarterTurns)]);
  await guest.run(["settings", "put", "system", "accelerometer_rotation", "0"]);
}
