// A device in this process, as its server would own it.
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { readManifest } from "../../runtime/provision/images.ts";
import { bootAndSave } from "../../runtime/provision/stages/boot.ts";
import { recordContents } from "../../runtime/provision/store/contents.ts";
import { linkOrCopy } from "../../runtime/host/files.ts";
import { hasKeptData } from "../../runtime/server/device-disk.ts";
import { Device, type DeviceOptions } from "../../runtime/server/device.ts";
import { DeviceScreen } from "../../runtime/server/screen.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import { emulatorImage } from "../unit/server/support.ts";
import { bootTimeout, scratchFolder } from "./project.ts";

const bootTimeoutMs = parseDuration(bootTimeout);
export const patiently = { timeout: bootTimeoutMs, interval: 50 };
export const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

/** A bundle for the stand-in emulator, with the warm state of its first boot. */
export async function warmEmulatorImage() {
  // No host takes in an image that lacks one.
  const verification = { image: "phone", passed: true, seconds: 0, checks: [] };
  const [cold, folder] = [await emulatorImage({ display: "none", verification }), scratchFolder()];
  await deriveMachine(cold, folder, "link");
  const context = { folder, bootTimeoutMs, evidenceFolder: scratchFolder(), report() {} };
  await bootAndSave(context);
  await linkOrCopy(join(cold, "manifest.json"), join(folder, "manifest.json"));
  await recordContents(folder);
  return folder;
}

/** Runs until `stop`, or the end of the test. */
export async function runDevice(folder: string, changes: Partial<DeviceOptions> = {}) {
  const { state = scratchFolder(), persistent = false } = changes;
  const manifest = readManifest(folder);
  const disk = { image: { folder, manifest }, state, persistent };
  const lines: string[] = [];
  const screen = await DeviceScreen.of(manifest, state, {});
  const device = new Device({
    ...{ ...disk, name: "test", hasKeptData: await hasKeptData(disk), screen, bootTimeoutMs },
    ...{ supervised: false, log: (line: string) => lines.push(line), ...changes },
  });
  const stopping = new AbortController();
  const ended = device.run(stopping.signal).finally(() => screen.close());
  const stop = () => (stopping.abort(), ended);
  onTestFinished(async () => void (await stop()), bootTimeoutMs);
  const settled = async () => {
    await expect.poll(() => device.condition.state, patiently).not.toBe("starting");
    expect(device.condition.state, lines.join("\n")).toBe("ready");
  };
  const shell = async (line: string) =>
    (await device.readyGuest.shell(line)).stdout.toString().trim();
  const engine = () => device.machine.running!.engine.child;
  const timesReady = () => lines.filter((line) => line === "ready").length;
  return { device, state, lines, timesReady, ended, stop, settled, shell, engine };
}

export async function readyDevice(folder: string, changes: Partial<DeviceOptions> = {}) {
  const running = await runDevice(folder, changes);
  await running.settled();
  return running;
}
