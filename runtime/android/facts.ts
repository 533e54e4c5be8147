import type { Screen } from "../../schemas/generated/machine.ts";
import type { AndroidFacts } from "../../schemas/generated/manifest.ts";
import { effectiveScreen } from "./dumps.ts";
import { listPackages } from "./packages.ts";
import type { AdbClient } from "./adb-client.ts";

export async function readApiLevel(guest: AdbClient): Promise<number> {
  return Number(await guest.property("ro.build.version.sdk"));
}

export async function readFacts(guest: AdbClient): Promise<Omit<AndroidFacts, "engine">> {
  return {
    release: await guest.property("ro.build.version.release"),
    api: await readApiLevel(guest),
    fingerprint: await guest.property("ro.build.fingerprint"),
    abis: (await guest.property("ro.product.cpu.abilist")).split(","),
    packages: await listPackages(guest),
  };
}

export async function readScreen(guest: AdbClient): Promise<Screen> {
  return effectiveScreen(await guest.run(["wm", "size"]), await guest.run(["wm", "density"]));
}
