import { lockRotation, readGeometry as readAll } from "../android/geometry.ts";
import type { Guest } from "../android/guest.ts";
import type { Geometry } from "./protocol.ts";

/** What the viewer needs to place a pointer. */
export async function readGeometry(guest: Guest): Promise<Geometry> {
  const { rotation, width, height } = await readAll(guest);
  return { rotation, width, height };
}

/** Between the natural orientation and the one across it. */
export async function rotate(guest: Guest): Promise<void> {
  await lockRotation(guest, (await readAll(guest)).rotation === 0 ? 1 : 0);
}
