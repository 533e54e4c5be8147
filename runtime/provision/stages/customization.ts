import { join } from "node:path";
import { platformOf, requireFit } from "../../../schemas/apk/fit.ts";
import { inspectApk } from "../../../schemas/apk/inspect.ts";
import type { CustomizationInputs } from "../../../schemas/generated/manifest.ts";
import { installApp, readApps, type AppFiles } from "../../android/apps.ts";
import { installArmBridge } from "../../android/arm-bridge.ts";
import { storeCertificates } from "../../android/certificates.ts";
import { setLocale, setTimezone } from "../../android/region.ts";
import { runUserLine } from "../../android/user-lines.ts";
import { letSettingsReachDisk, putSettings, requireSettings } from "../../android/settings.ts";
import type { Start } from "../../engines/engine.ts";
import { machineFiles } from "../../engines/machine-files.ts";
import { deriveMachine, readMachine } from "../../engines/machine-folder.ts";
import type { RunningMachine } from "../../engines/running-machine.ts";
import { namesIn, remove } from "../../host/files.ts";
import { continueAndStop } from "./boot.ts";
import type { Stage, StageContext } from "./context.ts";

async function apply(
  inputs: CustomizationInputs,
  apps: AppFiles[],
  { guest, machine }: RunningMachine,
  { sources, report }: StageContext,
): Promise<void> {
  const { locale, timezone, armBridge, files, settings, run } = inputs;
  if (machine.system.root) await guest.becomeRoot();
  if (armBridge) {
    report("installing the ARM bridge");
    await installArmBridge(guest, sources(armBridge).path);
  }
  for (const app of apps) {
    report(`installing ${app.package}`);
    await installApp(guest, app);
  }
  if (files.length > 0) report(`copying ${files.length} ${files.length === 1 ? "file" : "files"}`);
  await guest.pushAll(
    files.map(({ content, to, mode }) => ({
      from: sources(content).path,
      to,
      mode: Number.parseInt(mode, 8),
    })),
  );
  // After the apps, because Android drops a setting that names a service which is not installed.
  report("applying settings");
  if (locale) await setLocale(guest, locale);
  await putSettings(guest, settings);
  if (timezone) await setTimezone(guest, timezone);
  for (const line of run) await runUserLine(guest, line, report);
  await letSettingsReachDisk();
  await requireSettings(guest, settings);
}

function asksForNothing({ settings, ...rest }: CustomizationInputs): boolean {
  const lists = [
    ...Object.values(settings).map(Object.keys),
    ...Object.values<string | unknown[]>(rest),
  ];
  return lists.every((list) => list.length === 0);
}

/** The plan checked them too, but only a boot tells the API level and the CPUs of some systems. */
function requireAppsFit(apps: AppFiles[], hasArmBridge: boolean, context: StageContext): void {
  const { system } = readMachine(context.outputOf("first-boot"));
  const { api = system.api, abis } = context.findings.android ?? {};
  const platform = platformOf({ ...system, api }, hasArmBridge, abis);
  for (const { apks } of apps) {
    const needs = apks.map(({ path, label }) => inspectApk(path, label));
    requireFit(needs, apks.map(({ label }) => label).join(", "), platform);
  }
}

export const customization: Stage<"customization"> = async (inputs, context) => {
  const { folder, sources } = context;
  // Before the boot, so that an unreadable APK fails in seconds.
  const apps = readApps(inputs.apps.map(({ apks, grant }) => ({ apks: apks.map(sources), grant })));
  requireAppsFit(apps, Boolean(inputs.armBridge), context);
  async function prepare(start: Start): Promise<void> {
    for (const name of await namesIn(folder)) await remove(join(folder, name));
    await deriveMachine(context.outputOf("first-boot"), folder, "link", { start });
    await storeCertificates(
      inputs.certificates.map((sha256) => sources(sha256).path),
      join(folder, machineFiles.certificates),
    );
  }
  if (asksForNothing(inputs)) await prepare("cold");
  else await continueAndStop(context, prepare, (running) => apply(inputs, apps, running, context));
  return {
    customization: inputs,
    apps: apps.map((app) => ({
      package: app.package,
      versionCode: app.versionCode,
      apks: app.apks.length,
    })),
  };
};
