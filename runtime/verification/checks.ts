import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PNG } from "pngjs";
import type { Screen } from "../../schemas/generated/machine.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { differingApps } from "../android/apps.ts";
import { hasArmBridge } from "../android/arm-bridge.ts";
import { untrustedCertificates } from "../android/certificates.ts";
import { configHasLocale, newestEventAge } from "../android/dumps.ts";
import { readFacts, readScreen } from "../android/facts.ts";
import type { Guest } from "../android/guest.ts";
import { TIMEZONE_PROPERTY } from "../android/region.ts";
import { differingSettings } from "../android/settings.ts";
import { machineFiles } from "../engines/machine-files.ts";
import { pollUntil } from "../host/deadline.ts";

export interface Subject {
  guest: Guest;
  manifest: Manifest;
  /** The bundle. */
  folder: string;
  screenshotFile?: string;
}

export interface Check {
  /** Says why the check does not apply, if it does not. */
  skip?: (manifest: Manifest) => string | false;
  /** Returns what it found, or throws with what is wrong. */
  run: (subject: Subject) => Promise<string>;
}

const FIRST_FRAME_TIMEOUT_MS = 6000;
const INPUT_TIMEOUT_MS = 1000;
const FILES_PER_COMMAND = 50;

function expectSame(found: string, wanted: string): string {
  if (found !== wanted) throw new Error(`found ${found}, expected ${wanted}`);
  return found;
}

function expectNone(differences: string[], otherwise: string): string {
  if (differences.length > 0) throw new Error(differences.join("; "));
  return otherwise;
}

const formatScreen = ({ width, height, density }: Screen): string =>
  `${width}x${height} at ${density} dpi`;
const countSettings = ({ customization }: Manifest): number =>
  Object.values(customization.settings).flatMap(Object.keys).length;
const unlessAsked = (asked: unknown): string | false => !asked && "the spec asks for none";

export function isBlank(png: Buffer): boolean {
  const { data } = PNG.sync.read(png);
  // Equal to itself shifted by one pixel means that all pixels are equal.
  return data.subarray(4).equals(data.subarray(0, -4));
}

export const checks: Record<string, Check> = {
  version: {
    async run({ guest, manifest }) {
      const { release, api, fingerprint } = await readFacts(guest);
      expectSame(`API ${api}`, `API ${manifest.machine.system.api ?? manifest.android.api}`);
      expectSame(fingerprint, manifest.android.fingerprint);
      return `Android ${release}, API ${api}`;
    },
  },
  screen: {
    run: async ({ guest, manifest }) =>
      expectSame(formatScreen(await readScreen(guest)), formatScreen(manifest.machine.screen)),
  },
  apps: {
    skip: ({ apps }) => unlessAsked(apps.length),
    run: async ({ guest, manifest: { apps } }) =>
      expectNone(await differingApps(guest, apps), `${apps.length} installed`),
  },
  settings: {
    skip: (manifest) => unlessAsked(countSettings(manifest)),
    run: async ({ guest, manifest }) =>
      expectNone(
        await differingSettings(guest, manifest.customization.settings),
        `${countSettings(manifest)} kept`,
      ),
  },
  locale: {
    skip: ({ customization }) => unlessAsked(customization.locale),
    async run({ guest, manifest }) {
      const { locale = "" } = manifest.customization;
      const [config = ""] = (await guest.run(["am", "get-config"])).split("\n");
      return expectNone(
        configHasLocale(config, locale) ? [] : [`${locale} is not in "${config}"`],
        locale,
      );
    },
  },
  timezone: {
    skip: ({ customization }) => unlessAsked(customization.timezone),
    run: async ({ guest, manifest }) =>
      expectSame(await guest.property(TIMEZONE_PROPERTY), manifest.customization.timezone ?? ""),
  },
  screenshot: {
    skip: ({ machine }) =>
      !machine.system.launcher && "this system has no launcher to draw anything",
    async run({ guest, screenshotFile }) {
      let png: Buffer = Buffer.alloc(0);
      // A capture that fails, as it may before the first frame, prints nothing.
      const shows = async (): Promise<boolean> =>
        (png = (await guest.shell("screencap -p")).stdout).length > 0 && !isBlank(png);
      if (!(await pollUntil(shows, FIRST_FRAME_TIMEOUT_MS * guest.patience)))
        throw new Error(
          png.length > 0 ? "the screen is one flat colour" : "screencap gave no picture",
        );
      if (screenshotFile) await writeFile(screenshotFile, png);
      return "not blank";
    },
  },
  input: {
    async run({ guest }) {
      const start = performance.now();
      // Shift does nothing by itself.
      await guest.run(["input", "keyevent", "KEYCODE_SHIFT_LEFT"]);
      const arrived = async (): Promise<boolean> =>
        newestEventAge(await guest.run(["dumpsys", "input"])) <= performance.now() - start;
      if (!(await pollUntil(arrived, INPUT_TIMEOUT_MS * guest.patience)))
        throw new Error("a key press never reached the input dispatcher");
      return "a key press was dispatched";
    },
  },
  "arm-bridge": {
    skip: ({ customization }) => unlessAsked(customization.armBridge),
    run: async ({ guest }) =>
      expectNone((await hasArmBridge(guest)) ? [] : ["libhoudini.so is empty"], "mounted"),
  },
  certificates: {
    skip: ({ customization }) => unlessAsked(customization.certificates.length),
    async run({ guest, folder }) {
      const missing = await untrustedCertificates(guest, join(folder, machineFiles.certificates));
      return expectNone(
        missing.map((name) => `${name} is not in the system store`),
        "in the system store, as apps see it",
      );
    },
  },
  files: {
    skip: ({ customization: { files, run } }) =>
      unlessAsked(files.length) || (run.length > 0 && "`run` may have moved them"),
    async run({ guest, manifest: { machine, customization } }) {
      if (machine.system.root) await guest.becomeRoot();
      const wanted = [...new Map(customization.files.map(({ to, content }) => [to, content]))];
      for (let start = 0; start < wanted.length; start += FILES_PER_COMMAND) {
        const batch = wanted.slice(start, start + FILES_PER_COMMAND);
        const sums = (
          await guest.run(["sha256sum", ...batch.map(([to]) => to)], { timeoutMs: 600_000 })
        ).split("\n");
        expectNone(
          batch.flatMap(([to, content], index) =>
            sums[index]?.includes(content) ? [] : [`${to} has other content`],
          ),
          "",
        );
      }
      return `${wanted.length} intact`;
    },
  },
};
