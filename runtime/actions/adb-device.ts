import { createHash } from "node:crypto";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { AdbServer, ServedDevice, unusable, type AdbDeviceEntry } from "../android/adb-server.ts";
import type { ActionRunner, Permission } from "./contract.ts";
import { AttachedSession } from "./emulators/attached.ts";
import { createRunner } from "./runner.ts";
import type { Session } from "./session.ts";
import { sharedThrough } from "./shared-memory.ts";

export function listAdbDevices(): Promise<AdbDeviceEntry[]> {
  return new AdbServer().devices();
}

function choose(devices: AdbDeviceEntry[], serial: string | undefined): string {
  if (!serial && devices.length > 1) {
    const message = `adb sees several devices: ${devices.map((it) => it.serial).join(", ")}.`;
    throw new DroidkilnError(
      "ADB_AMBIGUOUS",
      message,
      "Name one by its serial, or set ANDROID_SERIAL.",
    );
  }
  const device = devices.find((it) => !serial || it.serial === serial);
  if (device?.state === "device") return device.serial;
  throw unusable(device?.serial ?? (serial || "at all"), device?.state);
}

/** Any phone or emulator that the user's adb server sees. Default: the only one. */
export async function openAdbDevice(
  serial = process.env.ANDROID_SERIAL,
  { denied }: { denied?: Permission[] } = {},
): Promise<ActionRunner> {
  const server = new AdbServer();
  const chosen = choose(await server.devices(), serial);
  const guest = new ServedDevice(server, chosen);
  // A serial may hold characters that a file name cannot.
  const name = createHash("sha256").update(`${server.name} ${chosen}`).digest("hex").slice(0, 16);
  const aroundTurn = sharedThrough(join(homeFolder(), "refs", `${name}.json`));
  const openSession = (): Session => new AttachedSession(guest, server.name, chosen);
  const runner = createRunner({ guest: () => guest, openSession, denied, aroundTurn });
  return {
    run: runner.run.bind(runner),
    stream: runner.stream.bind(runner),
    close: () => runner.close().finally(() => guest.disconnect()),
  };
}
