// One process for each fleet on a host. A server replaces its own guest, and this replaces servers.
import { existsSync } from "node:fs";
import { copyFile, cp, readFile, stat, truncate } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../schemas/errors.ts";
import { fleetFolder } from "../../../schemas/fleet-host.ts";
import { MIB } from "../../../schemas/sizes.ts";
import type { Device } from "../../devices/driver.ts";
import { driverOf } from "../../devices/drivers.ts";
import { readDevice, withDeviceLock } from "../../devices/registry.ts";
import { urlOfDevice } from "../../devices/status.ts";
import { saveLogs } from "../../devices/stop.ts";
import { machineFiles } from "../../engines/machine-files.ts";
import { isLocked, withLock } from "../../host/file-lock.ts";
import { readIfPresent, remove } from "../../host/files.ts";
import { fetchHealth } from "../../server/client.ts";
import { jsonLog, type Log } from "../../server/log.ts";
import { readServerRecord, stateFiles } from "../../server/state-files.ts";
import { fleetFiles, SERVER_LOG, spawnServer, stateOf } from "./processes.ts";
import { markedDevices, markOf } from "./marks.ts";

const LOOK_EVERY_MS = 1000;
const ASK_EVERY_MS = 10_000;
/** Far longer than a busy host delays an answer. */
const SILENCE_LIMIT_MS = 60_000;
const LONGEST_BACKOFF_MS = 60_000;
/** A server that lives this long has its earlier deaths forgiven. */
const STEADY_MS = 120_000;
const LOGS_KEPT = 10;
const LONGEST_LOG_BYTES = 16 * MIB;
const HANDOVER_TIMEOUT_MS = 5 * 60_000;

/** Names the keeper that should run. Any other leaves. */
export interface KeeperRecord {
  version: 1;
  token: string;
}

/** Cheap enough to ask each second. */
async function serverPid(device: Device): Promise<number | undefined> {
  const { pid = 0 } = (await readServerRecord(stateOf(device))) ?? {};
  const words = await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
  return words.includes(`\0--state\0${stateOf(device)}\0`) ? pid : undefined;
}

/** A server that died had no time to keep its guest's console. */
async function saveAllLogs(home: string, device: Device): Promise<string> {
  const folder = await saveLogs(home, device);
  const engine = join(stateOf(device), stateFiles.machine, machineFiles.logs);
  await cp(engine, join(folder, "engine"), { recursive: true }).catch(() => undefined);
  return folder;
}

class Ward {
  readonly #home: string;
  readonly #log: Log;
  readonly #savedLogs: string[] = [];
  #isBusy = false;
  #deaths = 0;
  #startedAt = 0;
  #askedAt = 0;
  #silentSince: number | undefined;

  constructor(home: string, log: Log) {
    this.#home = home;
    this.#log = log;
  }

  async look(device: Device): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      const pid = await serverPid(device);
      await (pid === undefined ? this.#restart(device.name) : this.#check(device, pid));
    } catch (error) {
      this.#log(messageOf(error), { event: "error" });
    }
    this.#isBusy = false;
  }

  async #check(device: Device, pid: number): Promise<void> {
    const now = performance.now();
    if (now - this.#askedAt < ASK_EVERY_MS) return;
    this.#askedAt = now;
    const log = join(device.folder, SERVER_LOG);
    if ((await stat(log)).size > LONGEST_LOG_BYTES)
      await copyFile(log, `${log}.1`).finally(() => truncate(log));
    const answer = await fetchHealth({ url: urlOfDevice(device) }).catch(() => undefined);
    this.#silentSince = answer ? undefined : (this.#silentSince ?? now);
    if (now - (this.#silentSince ?? now) < SILENCE_LIMIT_MS) return;
    this.#log("its server hangs", { event: "server_hung" });
    if ((await serverPid(device)) === pid) process.kill(pid, "SIGKILL");
  }

  async #restart(name: string): Promise<void> {
    const lived = performance.now() - this.#startedAt;
    if (lived > STEADY_MS) this.#deaths = 0;
    if (this.#deaths > 0 && lived < Math.min(1000 * 2 ** this.#deaths, LONGEST_BACKOFF_MS)) return;
    await withDeviceLock(this.#home, name, async () => {
      // A rollout may have been replacing it.
      const device = readDevice(this.#home, name);
      const mark = device && (await markOf(device));
      if (!device || !mark || (await driverOf(device).isAlive(device))) return;
      [this.#deaths, this.#startedAt] = [this.#deaths + 1, performance.now()];
      this.#silentSince = undefined;
      // A full disk must not keep the device down.
      const logs = await saveAllLogs(this.#home, device).catch(() => undefined);
      if (logs) this.#savedLogs.push(logs);
      for (const old of this.#savedLogs.splice(0, this.#savedLogs.length - LOGS_KEPT))
        await remove(old);
      await remove(join(device.folder, SERVER_LOG));
      this.#log("its server died, and is started again", { event: "server_replaced", logs });
      await spawnServer(this.#home, { device, mark });
    });
  }
}

export async function isKept(home: string, fleet: string): Promise<boolean> {
  const file = join(fleetFolder(home, fleet), fleetFiles.keeperLock);
  return existsSync(file) && isLocked(file);
}

/** Runs until the fleet is removed, or a newer keeper takes over. At boot it has no token, and goes on as the last one. */
export async function keep(home: string, fleet: string, given?: string): Promise<void> {
  const folder = fleetFolder(home, fleet);
  const wanted = async (): Promise<string | undefined> =>
    (await readIfPresent<KeeperRecord>(join(folder, fleetFiles.keeper)))?.token;
  const token = given ?? (await wanted());
  if (token === undefined || (given === undefined && (await isKept(home, fleet)))) return;
  const isWanted = async (): Promise<boolean> => (await wanted()) === token;
  const [wards, log] = [new Map<string, Ward>(), jsonLog({ fleet })];
  const lookAtAll = async (): Promise<void> => {
    for (const { device } of await markedDevices(home, fleet)) {
      const ward =
        wards.get(device.name) ?? new Ward(home, jsonLog({ fleet, device: device.name }));
      wards.set(device.name, ward);
      void ward.look(device);
    }
  };
  const lock = join(folder, fleetFiles.keeperLock);
  return withLock(lock, { timeoutMs: HANDOVER_TIMEOUT_MS }, async () => {
    log("keeping the fleet's servers running", { event: "keeper_started", pid: process.pid });
    for (; await isWanted(); await sleep(LOOK_EVERY_MS))
      await lookAtAll().catch((error: unknown) => log(messageOf(error), { event: "error" }));
  });
}
