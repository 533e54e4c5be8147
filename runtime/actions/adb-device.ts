import { createHash } from "node:crypto";
import { join } from "node:path";
import { homeFolder } from "../../schemas/home.ts";
import { AdbServer, type AdbDeviceEntry } from "../android/adb-server.ts";
import { ServedDevice } from "../android/served-device.ts";
import type { ActionRunner } from "./contract.ts";
import { AttachedSession } from "./emulators/attached.ts";
import { createRunner } from "./runner.ts";
import type { Session } from "./session.ts";
import { sharedThrough } from "./shared-memory.ts";

export function listAdbDevices(): Promise<AdbDeviceEntry[]> {
  return new AdbServer().devices();
}

/** Any phone or emulator that the user's adb server sees. */
export async function openAdbDevice(serial: string): Promise<ActionRunner> {
  const server = new AdbServer();
  await server.requireUsable(serial);
  const guest = new ServedDevice(server, serial);
  // A serial may hold characters that a file name cannot.
  const name = createHash("sha256").update(`${server.name} ${serial}`).digest("hex").slice(0, 16);
  const aroundTurn = sharedThrough(join(homeFolder(), "refs", `${name}.json`));
  const openSession = (): Session => new AttachedSession(guest, server.name, serial);
  const runner = createRunner({ guest: () => guest, openSession, aroundTurn });
  return {
    run: runner.run.bind(runner),
    stream: runner.stream.bind(runner),
    close: () => runner.close().finally(() => guest.disconnect()),
  };
}
