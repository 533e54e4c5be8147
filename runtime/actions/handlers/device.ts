import { parseNotifications, parseProperties, resumedActivity } from "../../android/dumps.ts";
import { readScreen } from "../../android/facts.ts";
import { putSettings } from "../../android/settings.ts";
import { steadyScreen } from "../../android/tuning.ts";
import type { Handler } from "../context.ts";
import { mayRun, readConsent } from "../tree/installation.ts";

export const currentApp: Handler<"currentApp"> = async (_args, { session }) =>
  // No activity is resumed behind the lock screen, or between two of them.
  resumedActivity(await session().guest.run(["dumpsys", "activity", "activities"])) ?? {
    package: (await session().look()).app,
  };

export const notifications: Handler<"notifications"> = async (_args, { session }) => ({
  notifications: parseNotifications(
    await session().guest.run(["dumpsys", "notification", "--noredact"]),
  ),
});

export const status: Handler<"status"> = async (_args, { session }) => {
  const { guest, server } = session();
  const [properties, { density }, { width, height, rotation }, isAllowed] = await Promise.all([
    guest.run(["getprop"]).then(parseProperties),
    readScreen(guest),
    session().geometry(),
    readConsent(guest).then(mayRun),
  ]);
  const property = (name: string): string => properties.get(name) ?? "";
  return {
    android: property("ro.build.version.release"),
    api: Number(property("ro.build.version.sdk")),
    model: property("ro.product.model"),
    abis: property("ro.product.cpu.abilist").split(","),
    screen: { width, height },
    density,
    rotation: rotation * 90,
    tree: isAllowed && server.failure === undefined ? "resident" : "dump",
  };
};

export const tune: Handler<"tune"> = async (_args, { session }) => {
  const { guest } = session();
  await putSettings(guest, steadyScreen);
  const isUnlocked = await guest.succeeds(["locksettings", "set-disabled", "true"]);
  await guest.run(["input", "keyevent", "KEYCODE_WAKEUP"]);
  await guest.run(["wm", "dismiss-keyguard"]);
  const lock = isUnlocked
    ? "Only a lock screen with a PIN, pattern or password stays."
    : "The lock screen stays: remove it in Settings.";
  return { text: `Animations are off, and the screen stays on. ${lock}` };
};
