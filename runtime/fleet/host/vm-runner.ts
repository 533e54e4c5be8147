import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { DroidkilnError, messageOf, parseReport } from "../../../schemas/errors.ts";
import { fleetFolder, type ApplyRequest } from "../../../schemas/fleet-host.ts";
import { FLEET_PORT } from "../../../schemas/fleet.ts";
import { parseStored } from "../../../schemas/stored.ts";
import { vmPaths } from "../../../schemas/vm.ts";
import { vmFiles, type VmArgs } from "../../../schemas/vm-settings.ts";
import { instanceOf } from "../../display/systemd.ts";
import { readIfPresent, remove, writeJson } from "../../host/files.ts";
import { MANIFEST_FILE, type Image } from "../../provision/images.ts";
import { hostPaths } from "../../vm/layout.ts";
import { readSettings } from "../../vm/settings.ts";
import { roomHere } from "./capacity.ts";
import { noImage, type FleetRunner, type Room, type Slot } from "./runner.ts";

/** The VM has deadlines of its own, which come first. */
const TIMEOUT_MS = 2 * 3600_000;

async function asRoot(words: string[], stdin = ""): Promise<string> {
  const [program = "", ...args] = process.getuid?.() === 0 ? words : ["sudo", "-n", ...words];
  const done = promisify(execFile)(program, args, { timeout: TIMEOUT_MS, cwd: "/" });
  done.child.stdin?.on("error", () => undefined).end(stdin);
  const { stdout } = await done.catch((error: unknown) => {
    const hint =
      "The user must be root or have passwordless sudo. `journalctl -u 'android-*'` has the logs.";
    throw (
      parseReport((error as { stdout?: string }).stdout ?? "") ??
      new DroidkilnError("VM_UNAVAILABLE", messageOf(error), hint)
    );
  });
  return stdout;
}

/** Runs the units that the kvm-vm target has installed. systemd restarts them, and the journal has their logs. */
export class VmRunner implements FleetRunner {
  readonly target = "kvm-vm";
  readonly #record: string;
  readonly #oneAtATime = pLimit(1);
  #request: ApplyRequest | undefined;

  constructor(home: string, fleet: string) {
    this.#record = join(fleetFolder(home, fleet), "units.json");
  }

  /** Whether the fleet runs here as units, or is about to. */
  async isMeant(image?: string): Promise<boolean> {
    if (existsSync(this.#record)) return true;
    return (
      image !== undefined && (await this.findImage(image).catch(() => undefined)) !== undefined
    );
  }

  /** A VM holds one image. */
  async findImage(reference: string): Promise<Image | undefined> {
    if (!existsSync(hostPaths.installed)) return undefined;
    const file = join(vmPaths.image, MANIFEST_FILE);
    const manifest = parseStored("manifest", await asRoot(["cat", file]), file);
    const isNamed = [manifest.id, manifest.name].includes(reference);
    return isNamed ? { folder: vmPaths.image, manifest } : undefined;
  }

  room(): Promise<Room> {
    return roomHere(hostPaths.devices);
  }

  async slots(): Promise<Slot[]> {
    const { slots = [] } = (await readIfPresent<{ slots: Slot[] }>(this.#record)) ?? {};
    const { names = [] } = await readSettings();
    return slots.filter(({ name }) => names.includes(name));
  }

  isTended(): Promise<boolean> {
    return Promise.resolve(existsSync(vmPaths.fleetKeys));
  }

  async prepare(request: ApplyRequest): Promise<Image> {
    const image = await this.findImage(request.image);
    if (!image) throw noImage(request.image);
    if (
      existsSync(vmPaths.fleetKeys) &&
      (await asRoot(["cat", vmPaths.fleetKeys])) !== request.keys
    ) {
      const hint = "A kvm-vm host runs one fleet. Destroy the other's stack first.";
      throw new DroidkilnError("FLEET_EXISTS", "This host's devices are another fleet's.", hint);
    }
    this.#request = request;
    await this.#change((slots) => slots);
    return image;
  }

  async start(request: ApplyRequest, wanted: Omit<Slot, "port">): Promise<Slot> {
    const number = request.devices.indexOf(wanted.name) + 1;
    if (!(await this.findImage(wanted.runs.image)))
      throw new Error("a kvm-vm host holds one image");
    await this.#oneAtATime(async () => {
      const { names = [], fleetListen } = await readSettings();
      if (names[number - 1] !== wanted.name || fleetListen !== request.listen)
        await this.#configure(request);
    });
    await asRoot(["systemctl", "start", "--no-block", instanceOf("device", number)]);
    const slot = { ...wanted, port: FLEET_PORT + number - 1 };
    await this.#change((slots) => [...slots, slot]);
    return slot;
  }

  async remove(name: string): Promise<undefined> {
    const number = ((await readSettings()).names ?? []).indexOf(name) + 1;
    // Its display too, as the next image may have another screen.
    if (number > 0) await asRoot(["systemctl", "stop", instanceOf("*", number)]);
    await this.#change((slots) => slots.filter((slot) => slot.name !== name));
  }

  async tidy(inUse?: Image): Promise<void> {
    const request = inUse && this.#request?.devices.length ? this.#request : undefined;
    const { names } = await readSettings();
    if (names?.length !== request?.devices.length) await this.#configure(request);
    if (!inUse) await remove(this.#record);
  }

  /** With no request, the VM has its one plain device again. */
  async #configure(request?: ApplyRequest): Promise<void> {
    const plain = {
      devices: undefined,
      names: undefined,
      fleetPort: undefined,
      fleetListen: undefined,
    };
    const fleet: VmArgs | undefined = request && {
      ...{ devices: request.devices.length, names: request.devices },
      ...{ fleetKeys: request.keys, fleetListen: request.listen },
    };
    const files = vmFiles({ ...(await readSettings()), ...plain, ...fleet });
    await asRoot([process.execPath, vmPaths.runtime, "vm", "configure"], JSON.stringify(files));
  }

  #change(change: (slots: Slot[]) => Slot[]): Promise<void> {
    return this.#oneAtATime(async () =>
      writeJson(this.#record, { version: 1, slots: change(await this.slots()) }),
    );
  }
}
