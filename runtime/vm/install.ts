import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { imageOutput, type StageRequest } from "../../schemas/stages.ts";
import { VM_TARGET, vmPaths } from "../../schemas/vm.ts";
import { renderUnit, UNIT_HEADER, type Unit } from "../display/systemd.ts";
import { namesIn, readIfPresent, remove, writeJson, writeWhole } from "../host/files.ts";
import { readManifest } from "../provision/images.ts";
import { converge } from "./converge.ts";
import { requireNoKeptData } from "./kept-data.ts";
import { hostPaths, unitNames } from "./layout.ts";
import { installCaddy, requireCaddy } from "./packages.ts";
import { relink, thisRuntime } from "./prepare-host.ts";
import { awaitDevices } from "./readiness.ts";
import { readSettings, writeVmFiles } from "./settings.ts";
import { liveUnits, stopUnits, systemctl } from "./systemctl.ts";
import { TARGET_UNITS, unitsOf } from "./units.ts";

interface Installed {
  version: 1;
  /** Of the claim whose release removes the installation. */
  token: string;
  image: string;
  /** Two builds of one id have different disks. */
  builtAt: string;
}

export const readInstalled = (): Promise<Installed | undefined> =>
  readIfPresent(hostPaths.installed);

const isOurs = async (file: string): Promise<boolean> =>
  (await readFile(file, "utf8").catch(() => "")).startsWith(UNIT_HEADER);

async function requireOwnNames(names: string[]): Promise<void> {
  for (const file of names.map((name) => join(hostPaths.units, name))) {
    if (!existsSync(file) || (await isOurs(file))) continue;
    const hint =
      "Rename that unit. Change ours with `systemctl edit`, which leaves its file alone.";
    throw new DroidkilnError("UNIT_IN_THE_WAY", `${file} is not droidkiln's, or is masked.`, hint);
  }
}

/** Each whole or not at all: systemd takes an empty file for a mask. */
export async function writeUnits(units: Record<string, Unit>): Promise<void> {
  for (const [name, unit] of Object.entries(units))
    await writeWhole(join(hostPaths.units, name), renderUnit(unit));
}

async function removeUnits(kept: string[] = []): Promise<void> {
  for (const name of await namesIn(hostPaths.units)) {
    const file = join(hostPaths.units, name);
    if (name.startsWith("android-") && !kept.includes(name) && (await isOurs(file)))
      await remove(file);
  }
}

/** Brings the units in line with the settings, and waits until the devices are ready. */
export async function applySettings(timeoutMs?: number): Promise<void> {
  requireCaddy(await readSettings());
  if ((await liveUnits(unitNames.setup)).length > 0) {
    await systemctl("start", unitNames.setup);
    await converge();
  }
  await systemctl("start", "--no-block", VM_TARGET);
  await awaitDevices(timeoutMs);
}

export async function install(
  { claim, vmFiles, mirrors, bootTimeoutMs }: StageRequest<"installation">,
  report: (line: string) => void,
): Promise<void> {
  const { image, server } = claim.stage.inputs;
  const folder = join(vmPaths.home, imageOutput(image));
  const manifest = readManifest(folder);
  const units = unitsOf(manifest);
  await requireOwnNames(Object.keys(units));
  const before = await readInstalled();
  const replaces = before && (before.image !== image || before.builtAt !== manifest.createdAt);
  if (replaces) await requireNoKeptData(before.image);
  // A fleet keeps its own settings, and replaces its devices a few at a time.
  const isFleets =
    existsSync(vmPaths.fleetKeys) && !vmFiles?.some(({ path }) => path === vmPaths.fleetKeys);
  if (vmFiles && !isFleets) await writeVmFiles(vmFiles);
  if ((await readSettings()).domain) await installCaddy(mirrors, report);

  if (replaces && !isFleets) {
    report(`stopping the devices of ${before.image}`);
    await stopUnits(...TARGET_UNITS);
  }
  const installed: Installed = {
    version: 1,
    token: claim.token,
    image,
    builtAt: manifest.createdAt,
  };
  await writeJson(hostPaths.installed, installed);
  await relink(folder, vmPaths.image);
  await relink(thisRuntime(), vmPaths.runtime);
  await relink(join(hostPaths.bundles, `${server}.mjs`), vmPaths.server);
  await writeUnits(units);
  await removeUnits(Object.keys(units));
  await systemctl("enable", VM_TARGET);
  if (!vmFiles || isFleets) return;
  report("starting the devices");
  await applySettings(bootTimeoutMs);
}

/** Packages, users and downloads stay. */
export async function uninstall(): Promise<void> {
  await stopUnits(...TARGET_UNITS);
  if (await isOurs(join(hostPaths.units, VM_TARGET))) await systemctl("disable", VM_TARGET);
  await removeUnits();
  await systemctl("daemon-reload");
  const { devices, https, installed } = hostPaths;
  for (const path of [vmPaths.config, vmPaths.image, vmPaths.server, devices, https, installed])
    await remove(path);
}
