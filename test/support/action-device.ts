// A booted device and the ways to drive it, for tests of the actions themselves.
import { join } from "node:path";
import { expect, vi } from "vitest";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { createMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { DownloadStore } from "../../runtime/provision/downloads/store.ts";
import { installSdk } from "../../runtime/provision/sdk/install.ts";
import { resolveSdk } from "../../runtime/provision/sdk/resolve.ts";
import { validateArguments } from "../../schemas/actions/validate.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { buildSdkRepository } from "../stand-in/sdk/build.ts";
import { machineWith } from "../unit/emulator/support.ts";
import { scratchFolder, writeFiles } from "./project.ts";

export const APP = "com.example.shop";

export function apkFile(options: Partial<Parameters<typeof makeApk>[0]> = {}) {
  const apk = makeApk({
    package: APP,
    scheme: "shop",
    permissions: ["android.permission.CAMERA"],
    ...options,
  });
  return join(writeFiles(scratchFolder(), { "app.apk": apk }), "app.apk");
}

export async function bootEmulator(api: number, tag = "google_apis") {
  vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
  const id = `system-images;android-${api};${tag};x86_64`;
  const mirror = await startMirror({ "/": await buildSdkRepository() });
  const mirrors = [{ prefix: "https://dl.google.com/android/repository/", url: mirror.url }];
  const [sdk, store, folder] = ["sdk", "store", "machine"].map((name) =>
    join(scratchFolder(), name),
  );
  await installSdk(await resolveSdk({ system: id }, mirrors), sdk, {
    store: new DownloadStore({ folder: store, mirrors }),
  });
  await mirror.close();
  await createMachine(machineWith({ system: { ...machineWith().system, id, api } }), sdk, folder);
  return boot(folder);
}

export async function boot(folder: string) {
  const running = await RunningMachine.launch(folder, { report: () => undefined });
  await running.waitUntilReady(180_000);
  await running.guest.run(["wm", "dismiss-keyguard"]);
  return running;
}

/** Calls actions as the interfaces do: validated, with their defaults. */
export function driverOf(runner: ActionRunner) {
  const call = (signal = new AbortController().signal) => ({
    signal,
    scratch: async () => scratchFolder(),
  });
  const run = async (name, args = {}, signal?: AbortSignal) =>
    runner.run(name, validateArguments(name, args), call(signal));
  const text = async (): Promise<string> => (await run("observe")).text;
  return {
    run,
    text,
    follow: (args, signal?: AbortSignal) =>
      runner.stream("followLogcat", validateArguments("followLogcat", args), call(signal)),
    fails: (name, args, code: string, message = "") =>
      expect(run(name, args)).rejects.toMatchObject({
        code,
        message: expect.stringContaining(message),
        hint: expect.stringMatching(/\w/),
      }),
    refOf: async (words: string): Promise<string> =>
      (await run("find", { text: words })).elements.find(({ ref }) => ref).ref,
    /** Starts the app afresh, on one of its pages. */
    async open(page = "Main") {
      const command = `am start -W -S -n ${APP}/.MainActivity --es page ${page.toLowerCase()}`;
      expect(await run("shell", { command })).toMatchObject({ status: 0, stderr: "" });
    },
  };
}

export type Driver = ReturnType<typeof driverOf>;
