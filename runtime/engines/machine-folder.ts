import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { EngineName, Machine } from "../../schemas/generated/machine.ts";
import { readStored } from "../../schemas/stored.ts";
import { generateAdbKey } from "../android/adb-key.ts";
import { linkTree, namesIn, writeJson } from "../host/files.ts";
import { copyWritable } from "./copy.ts";
import { emulatorEngine } from "./emulator/index.ts";
import type { Engine, Sharing, Use } from "./engine.ts";
import { machineFiles } from "./machine-files.ts";
import { qemuEngine } from "./qemu/index.ts";
import { readWarmRecord, writeWarmRecord } from "./warm-state.ts";

const engines: Record<EngineName, Engine> = { qemu: qemuEngine, emulator: emulatorEngine };

export function engineOf(machine: Machine): Engine {
  return engines[machine.engine];
}

export function readMachine(folder: string): Machine {
  return readStored("machine", join(folder, machineFiles.definition));
}

export async function createMachine(
  machine: Machine,
  systemFolder: string,
  folder: string,
): Promise<void> {
  const { privatePem, publicLine } = await generateAdbKey();
  await writeJson(join(folder, machineFiles.definition), machine);
  await writeFile(join(folder, machineFiles.adbKey), privatePem, { mode: 0o600 });
  await writeFile(join(folder, machineFiles.adbPublicKey), `${publicLine}\n`);
  await engineOf(machine).create(machine, systemFolder, folder);
}

/** Makes `to` a machine that starts out as `from`, and never changes it. */
export async function deriveMachine(
  from: string,
  to: string,
  sharing: Sharing,
  use: Use = {},
): Promise<void> {
  const machine = readMachine(from);
  await mkdir(to, { recursive: true, mode: 0o700 });
  const { definition, adbKey, adbPublicKey, certificates } = machineFiles;
  for (const name of await namesIn(from)) {
    if (![definition, adbKey, adbPublicKey, certificates].includes(name)) continue;
    await cp(join(from, name), join(to, name), { recursive: true });
  }
  const record = use.start === "warm" ? await readWarmRecord(from) : undefined;
  await engineOf(machine).derive(machine, from, to, sharing, {
    ...use,
    start: record?.fit ? "warm" : "cold",
  });
  if (record) await writeWarmRecord(to, record);
}

/** An exact copy of a machine that is stopped or paused. What it refers to stays shared. */
export async function copyMachine(from: string, to: string): Promise<void> {
  const { logs, warm } = machineFiles;
  const names = await namesIn(from);
  await mkdir(to, { recursive: true, mode: 0o700 });
  const written = names.filter((name) => name !== logs && name !== warm);
  await copyWritable(
    written.map((name) => join(from, name)),
    to,
  );
  if (names.includes(warm)) await linkTree(join(from, warm), join(to, warm));
}
