import type { Screen } from "../../schemas/generated/machine.ts";
import type { AndroidFacts } from "../../schemas/generated/manifest.ts";
import { effectiveScreen } from "./dumps.ts";
import type { Guest } from "./guest.ts";

export async function readApiLevel(guest: Guest): Promise<number> {
  return Number(await guest.property("ro.build.version.sdk"));
}

export async function readFacts(guest: Guest): Promise<Omit<AndroidFacts, "engine">> {
  return {
    release: await guest.property("ro.build.version.release"),
    api: await readApiLevel(guest),
    fingerprint: await guest.property("ro.build.fingerprint"),
    abis: (await guest.property("ro.product.cpu.abilist")).split(","),
  };
}

export async function readScreen(guest: Guest): Promise<Screen> {
  return effectiveScreen(await guest.run(["wm", "size"]), await guest.run(["wm", "density"]));
}
