import { DroidkilnError } from "../../schemas/errors.ts";

/** Those of budtmo/docker-android that choose the device or guard it. */
const FOREIGN = /^(EMULATOR_\w+|DEVICE|DATAPARTITION|VNC_PASSWORD)$/;
/** Kubernetes makes these for a Service that is named `emulator`. */
const SERVICE_LINK = /_(SERVICE_HOST|PORT)(_|$)/;

/** A device that silently ignored them would not be the one that was asked for. */
export function refuseForeignSettings(env: NodeJS.ProcessEnv): void {
  const names = Object.keys(env).filter((name) => FOREIGN.test(name) && !SERVICE_LINK.test(name));
  if (names.length === 0) return;
  throw new DroidkilnError(
    "CONFIG_INVALID",
    `This image does not read ${names.join(", ")}: its device was chosen when it was built.`,
    "Leave that out. docs/from-docker-android.md names the spec's key for each variable.",
  );
}
