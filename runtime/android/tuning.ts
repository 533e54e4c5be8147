import type { Machine, Screen } from "../../schemas/generated/machine.ts";
import type { Settings } from "../../schemas/generated/manifest.ts";
import { readScreen } from "./facts.ts";
import type { Guest } from "./guest.ts";
import { letSettingsReachDisk, putSettings, requireSettings } from "./settings.ts";

/** These weaken no check, so they also suit someone's own phone. */
export const steadyScreen = {
  global: {
    window_animation_scale: "0",
    transition_animation_scale: "0",
    animator_duration_scale: "0",
    // On any kind of power supply. A guest that suspends may never wake.
    stay_on_while_plugged_in: "7",
  },
  secure: { spell_checker_enabled: "0", immersive_mode_confirmations: "confirmed" },
  system: { screen_off_timeout: "2147483647" },
} satisfies Settings;

/** Otherwise Play Protect may hold an install up with a question, or refuse it. */
export const uncheckedInstalls = {
  global: { verifier_verify_adb_installs: "0" },
} satisfies Settings;

/** Defaults that suit automation. A spec's own settings are applied later, and win. */
const automation: Settings = {
  global: {
    ...steadyScreen.global,
    device_provisioned: "1",
    // Android would delete the image's adb key once the image is a week old.
    adb_allowed_connection_time: "0",
    ...uncheckedInstalls.global,
  },
  secure: {
    ...steadyScreen.secure,
    user_setup_complete: "1",
    show_ime_with_hard_keyboard: "0",
    // On the emulator, a tap on a field would bring up Gboard's stylus tutorial, which no tree shows.
    stylus_handwriting_enabled: "0",
  },
  system: steadyScreen.system,
};

const LOG_BUFFER = "16M";

async function fitScreen(guest: Guest, { width, height, density }: Screen): Promise<void> {
  const found = await readScreen(guest);
  if (found.width !== width || found.height !== height)
    await guest.run(["wm", "size", `${width}x${height}`]);
  if (found.density !== density) await guest.run(["wm", "density", String(density)]);
}

/** Android-x86 and BlissOS bring several launchers, and would ask on every boot which one to use. */
async function chooseLauncher(guest: Guest): Promise<void> {
  const home = ["-a", "android.intent.action.MAIN", "-c", "android.intent.category.HOME"];
  // The focus would not tell: on a first boot, the question comes only after the setup apps.
  const launchers = (
    await guest.run(["cmd", "package", "query-activities", "--components", ...home])
  )
    .split("\n")
    .filter((component) => !/FallbackHome|provision|setup/i.test(component));
  if (launchers.length < 2) return;
  // By package, because a dock's home activity may be called a launcher too.
  const launcher = launchers.find((component) => /launcher.*\//i.test(component)) ?? launchers[0];
  await guest.run(["cmd", "package", "set-home-activity", launcher ?? ""]);
  await guest.run(["input", "keyevent", "KEYCODE_HOME"]);
}

export async function tune(guest: Guest, { screen, system }: Machine): Promise<void> {
  await putSettings(guest, automation);
  await fitScreen(guest, screen);
  await guest.run(["locksettings", "set-disabled", "true"]);
  await guest.run(["wm", "dismiss-keyguard"]);
  await chooseLauncher(guest);
  // Only root may set the size for later boots.
  if (system.root && (await guest.becomeRoot()))
    await guest.run(["setprop", "persist.logd.size", LOG_BUFFER]);
  await letSettingsReachDisk();
  await requireSettings(guest, automation);
}
