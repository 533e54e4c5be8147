import { setTimezone as setZone, TIMEZONE_PROPERTY } from "../../android/region.ts";
import { putSettings } from "../../android/settings.ts";
import type { Handler } from "../context.ts";

export const setTimezone: Handler<"setTimezone"> = async ({ zone }, { session }) => {
  const { guest } = session();
  const before = await guest.property(TIMEZONE_PROPERTY);
  await setZone(guest, zone).catch(async (error: unknown) => {
    // Up to Android 13, a name that it does not know gives GMT.
    if (before) await setZone(guest, before);
    throw error;
  });
  await putSettings(guest, { global: { auto_time_zone: "0" } });
  return { text: `The time zone is ${zone}.` };
};
