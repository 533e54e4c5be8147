import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { codeOf, DroidkilnError, parseReport } from "../../../schemas/errors.ts";
import {
  FLEET_BUNDLE,
  fleetFolder,
  type ApplyRequest,
  type HostRequest,
} from "../../../schemas/fleet-host.ts";
import { footprintOf } from "../../../schemas/footprint.ts";
import { imageOutput } from "../../../schemas/stages.ts";
import { requireFreePort } from "../../devices/local-port.ts";
import {
  FLEET_MARK,
  listDevices,
  readDevice,
  registerDevice,
  withDeviceLock,
} from "../../devices/registry.ts";
import { stopDevice } from "../../devices/stop.ts";
import { lastLinesOf } from "../../host/child.ts";
import { pollUntil } from "../../host/deadline.ts";
import { withLock } from "../../host/file-lock.ts";
import { remove, writeJson } from "../../host/files.ts";
import { findImage, listImages, type Image } from "../../provision/images.ts";
import { DEFAULT_ADDRESS } from "../../server/protocol.ts";
import { writeToken } from "../../server/token.ts";
import { installBootUnit, isBootUnitDue, removeBootUnit } from "./boot-unit.ts";
import { roomHere } from "./capacity.ts";
import { holdImage, letGoOfImages } from "./claims.ts";
import { isKept, type KeeperRecord } from "./keeper.ts";
import { fleetFiles, SERVER_LOG, spawnDetached, spawnServer } from "./processes.ts";
import { markedDevices, markOf, type Mark, type Marked } from "./marks.ts";
import {
  LAST_PORT,
  noPort,
  type FleetRunner,
  type Room,
  type Slot,
  type WantedSlot,
} from "./runner.ts";

const FIRST_PORT = 16080;
const PORTS_LOCK_TIMEOUT_MS = 120_000;
const KEEPER_TIMEOUT_MS = 30_000;

/** Runs each device as a process, and one more that restarts them. */
export class BundleRunner implements FleetRunner {
  readonly target = "qemu";
  readonly #home: string;
  readonly #fleet: string;
  readonly #folder: string;
  readonly #oneAtATime = pLimit(1);

  constructor(home: string, fleet: string) {
    this.#home = home;
    this.#fleet = fleet;
    this.#folder = fleetFolder(home, fleet);
  }

  findImage(reference: string): Promise<Image | undefined> {
    return findImage(this.#home, reference).catch((error: unknown) => {
      if (codeOf(error) !== "IMAGE_NOT_FOUND") throw error;
      return undefined;
    });
  }

  async room(): Promise<Room> {
    const images = await listImages(this.#home);
    let takenMib = 0;
    for (const device of await listDevices(this.#home)) {
      const image = images.find(({ manifest }) => manifest.id === device.image);
      if (image && (await markOf(device))?.fleet !== this.#fleet)
        takenMib += footprintOf(image.manifest.machine).memoryMib;
    }
    return { ...(await roomHere(this.#home)), takenMib };
  }

  async slots(): Promise<Slot[]> {
    return (await markedDevices(this.#home, this.#fleet)).map(({ mark }) => mark);
  }

  async isTended({ startAtBoot = true }: HostRequest): Promise<boolean> {
    if (startAtBoot && (await isBootUnitDue(this.#home, this.#fleet))) return false;
    return isKept(this.#home, this.#fleet);
  }

  async prepare(request: ApplyRequest, report: (line: string) => void): Promise<Image> {
    const image = await holdImage(this.#home, request, () => this.findImage(request.image));
    await writeToken(join(this.#folder, fleetFiles.keys), request.keys);
    await writeToken(join(this.#folder, fleetFiles.server), await readFile(request.server, "utf8"));
    const keeper: KeeperRecord = { version: 1, token: randomUUID() };
    await writeJson(join(this.#folder, fleetFiles.keeper), keeper);
    await spawnDetached(
      [join(this.#folder, FLEET_BUNDLE), "keep", this.#home, this.#fleet, keeper.token],
      join(this.#folder, fleetFiles.keeperLog),
    );
    if (request.startAtBoot === false) await removeBootUnit(this.#home, this.#fleet);
    else {
      const obstacle = await installBootUnit(this.#home, this.#fleet);
      if (obstacle) report(`After a reboot the fleet needs \`pulumi up\`: ${obstacle}.`);
    }
    return image;
  }

  start(request: ApplyRequest, wanted: WantedSlot): Promise<Slot> {
    return withDeviceLock(this.#home, wanted.name, async () => {
      // Once it is recorded, a port is given to no other device.
      const ports = join(this.#home, "locks", "fleet-ports.lock");
      const marked = await this.#oneAtATime(() =>
        withLock(ports, { timeoutMs: PORTS_LOCK_TIMEOUT_MS }, () => this.#record(request, wanted)),
      );
      if (await spawnServer(this.#home, marked)) return marked.mark;
      const output = await readFile(join(marked.device.folder, SERVER_LOG), "utf8");
      const message = `Its server did not start. Its last lines:\n${lastLinesOf(output) || "(none)"}`;
      throw (
        parseReport(output) ??
        new DroidkilnError("SERVER_FAILED", message, "`droidkiln doctor` checks the host.")
      );
    });
  }

  async remove(name: string, keepLogs?: boolean): Promise<string | undefined> {
    const device = readDevice(this.#home, name);
    if (!device || (await markOf(device))?.fleet !== this.#fleet) return undefined;
    return (await stopDevice(this.#home, device, { keepLogs })).logs;
  }

  async tidy(inUse?: Image): Promise<void> {
    await letGoOfImages(this.#home, this.#fleet, inUse && imageOutput(inUse.manifest.id));
    if (inUse) return;
    await removeBootUnit(this.#home, this.#fleet);
    await remove(join(this.#folder, fleetFiles.keeper));
    await pollUntil(async () => !(await isKept(this.#home, this.#fleet)), KEEPER_TIMEOUT_MS);
    for (const file of Object.values(fleetFiles)) await remove(join(this.#folder, file));
  }

  async #record(
    { bootTimeoutMs }: ApplyRequest,
    { name, id, runs, port: kept }: WantedSlot,
  ): Promise<Marked> {
    if (readDevice(this.#home, name)) {
      const hint = `Run \`droidkiln stop ${name} --remove\` on the host, or name the fleet otherwise.`;
      throw new DroidkilnError("DEVICE_EXISTS", "Another device has that name.", hint);
    }
    const taken = new Set([
      ...(await listDevices(this.#home)).map(({ port }) => port),
      ...(await markedDevices(this.#home)).map(({ mark }) => mark.port),
    ]);
    // TLS ports are odd and plain ones even, so no plain port takes one that a replacement has freed.
    const port = kept ?? (await this.#freePort(FIRST_PORT + 1, runs.listen, taken));
    const record = {
      ...({ version: 1, name, target: "qemu", image: runs.image, persistent: false } as const),
      ...{ address: DEFAULT_ADDRESS, startedAt: new Date().toISOString() },
      port: await this.#freePort(port - 1, DEFAULT_ADDRESS, taken),
    };
    const device = await registerDevice(this.#home, record, runs.source);
    const mark: Mark = { version: 1, fleet: this.#fleet, name, id, port, runs, bootTimeoutMs };
    await writeJson(join(device.folder, FLEET_MARK), mark);
    return { device, mark };
  }

  async #freePort(first: number, address: string, taken: Set<number>): Promise<number> {
    const isFree = (port: number): Promise<boolean> =>
      requireFreePort(address, port).then(
        () => true,
        () => false,
      );
    for (let port = first; port <= LAST_PORT; port += 2)
      if (!taken.has(port) && (await isFree(port))) return port;
    throw noPort();
  }
}
