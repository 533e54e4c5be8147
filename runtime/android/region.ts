import { DroidkilnError } from "../../schemas/errors.ts";
import type { AdbClient } from "./adb-client.ts";
import type { Guest } from "./guest.ts";
import { requireRoot } from "./root.ts";

export const TIMEZONE_PROPERTY = "persist.sys.timezone";
const LOCALE_PROPERTY = "persist.sys.locale";

async function requireProperty(
  guest: AdbClient,
  name: string,
  wanted: string,
  hint: string,
): Promise<void> {
  const found = await guest.property(name);
  if (found !== wanted)
    throw new DroidkilnError(
      "SETTING_NOT_KEPT",
      `Android did not take ${wanted}: ${name} is "${found}".`,
      hint,
    );
}

/** Takes effect at the next boot, which spares a restart of the framework. Verification sees it there. */
export async function setLocale(guest: Guest, locale: string): Promise<void> {
  await requireRoot(guest, "locale");
  await guest.run(["setprop", LOCALE_PROPERTY, locale]);
  // Once Android has stored this list, as it does when the font size changes, it wins over the property.
  await guest.run(["settings", "put", "system", "system_locales", locale]);
  await requireProperty(
    guest,
    LOCALE_PROPERTY,
    locale,
    "Use a language tag that this Android version knows.",
  );
}

export async function setTimezone(guest: AdbClient, zone: string): Promise<void> {
  await guest.run(["cmd", "alarm", "set-timezone", zone]);
  await requireProperty(
    guest,
    TIMEZONE_PROPERTY,
    zone,
    "Give an IANA name, as in Europe/Berlin. An older Android may know the zone by a former one.",
  );
}
