import { DroidkilnError } from "../../schemas/errors.ts";
import type { Guest } from "../android/guest.ts";
import type { Geometry } from "./protocol.ts";

/** Configurations also have an mRotation, but spell it ROTATION_0. */
const ROTATION = /\bmRotation=([0-3])\b/;

/** An app may hold its own orientation, so only the window manager knows; the settings do not. */
export async function readGeometry(guest: Guest): Promise<Geometry> {
  const dump = (section: string): Promise<string> => guest.run(["dumpsys", "window", section]);
  const displays = await dump("displays");
  const [, width, height] = /\bcur=(\d+)x(\d+)/.exec(displays) ?? [];
  // Older releases print it only with the windows.
  const [, rotation] = ROTATION.exec(displays) ?? ROTATION.exec(await dump("windows")) ?? [];
  if (width && height && rotation)
    return { rotation: Number(rotation), width: Number(width), height: Number(height) };
  throw new DroidkilnError(
    "GUEST_COMMAND_FAILED",
    "`dumpsys window` names no screen size or no rotation.",
    "The window manager may be restarting; try again.",
  );
}

/** Between the natural orientation and the one across it. */
export async function rotate(guest: Guest): Promise<void> {
  const { rotation } = await readGeometry(guest);
  await guest.run(["settings", "put", "system", "user_rotation", rotation === 0 ? "1" : "0"]);
  await guest.run(["settings", "put", "system", "accelerometer_rotation", "0"]);
}
