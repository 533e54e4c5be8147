// An emulator that droidkiln did not start, and the user who did.
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { openDevice } from "../../runtime/client/local.ts";
import { droidkiln, scratchFolder } from "./project.ts";
import { startEmulator, workplace } from "./stand-in-guests.ts";

export async function otherEmulator({ vega = false } = {}) {
  const place = await workplace();
  const { consolePort, discovery } = await startEmulator(place, vega);
  const [name, cwd] = [`avd:${consolePort}`, scratchFolder()];
  const env = {
    HOME: place.home,
    XDG_RUNTIME_DIR: place.home,
    DROIDKILN_HOME: join(place.home, "droidkiln"),
    ADB_SERVER_SOCKET: `localfilesystem:${place.home}/adb.sock`,
    ANDROID_SERIAL: "",
  };
  return {
    ...{ ...place, name, cwd, env, discovery },
    command: (...words: string[]) => droidkiln(words, { env, cwd }),
    show: (page: string, more = "") =>
      place.adb("shell", `am start -a android.settings.SETTINGS --es page ${page} ${more}`),
    async open(choice: object = { device: name }) {
      for (const [key, value] of Object.entries(env)) vi.stubEnv(key, value);
      onTestFinished(() => void vi.unstubAllEnvs());
      const device = await openDevice(choice);
      onTestFinished(() => device.close());
      return device;
    },
  };
}
