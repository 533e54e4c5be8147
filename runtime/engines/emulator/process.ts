import { readFile, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import type { Guest } from "../../android/guest.ts";
import { type Child, lastLinesOf } from "../../host/child.ts";
import { finishesWithin, pollUntil } from "../../host/deadline.ts";
import type { EngineProcess } from "../engine.ts";
import { engineExited } from "../errors.ts";
import { saveUnsupported, type Fit } from "../warm-state.ts";
import { usesKvm } from "../../../schemas/emulator-flags.ts";
import { Controller } from "./controller.ts";
import { parseDiscovery } from "./ini.ts";
import type { Ports } from "./ports.ts";
import { hasLoaded, saveAtExit } from "./quick-boot.ts";

/** On a first boot it makes the data disk before it opens any port. */
const START_TIMEOUT_MS = 300_000;
const PROVISIONING_MS = 20_000;
const GUEST_POWER_OFF_MS = 15_000;
/** Quickboot::save declines after a session of 1.5 s or less. */
const SHORTEST_SAVED_SESSION_MS = 1600;

export interface Started {
  machine: Machine;
  folder: string;
  fit: Fit;
  /** It writes its Quick Boot state as it exits. */
  saves: boolean;
  version: string;
  child: Child;
  ports: Ports;
  logFile: string;
  discoveryFile: string;
  /** Settles when the emulator has exited and all that it left is gone. */
  cleanedUp: Promise<void>;
}

export class EmulatorProcess implements EngineProcess {
  readonly child: Child;
  readonly description: string;
  readonly acceleration: "kvm" | "tcg";
  readonly adbPort: number;
  readonly fit: Fit;
  readonly saveObstacle: Error | undefined;
  readonly #started: Started;
  #controller: Controller | undefined;
  #sessionStart = 0;
  #ending: "powered off" | "forced" | undefined;

  constructor(started: Started) {
    this.#started = started;
    this.child = started.child;
    this.description = `Android Emulator ${started.version}`;
    this.acceleration = usesKvm(started.machine) ? "kvm" : "tcg";
    this.adbPort = started.ports.adb;
    this.fit = started.fit;
    if (started.saves) return;
    this.saveObstacle = saveUnsupported(
      "This emulator shares its image's disks, so it runs with -read-only, in which it saves nothing.",
      "`reset --savable` starts it afresh on a copy, which can be saved. A device that is started with --persistent has one.",
    );
  }

  get controller(): Controller {
    if (this.#controller) return this.#controller;
    throw new Error("The emulator has not opened its ports.");
  }

  /** The discovery file shows that the ports are this emulator's own. */
  async waitForPorts(): Promise<void> {
    let token: string | undefined;
    await pollUntil(async () => {
      const text = await readFile(this.#started.discoveryFile, "utf8").catch(() => "");
      token = parseDiscovery(text).get("grpc.token");
      return token !== undefined || !this.child.running;
    }, START_TIMEOUT_MS);
    if (token !== undefined) {
      this.#controller = new Controller(this.#started.ports.grpc, token);
      void this.child.exited.then(() => this.#controller?.close());
      this.#sessionStart = performance.now();
      return;
    }
    const isStuck = this.child.running;
    this.child.process.kill("SIGKILL");
    await this.#started.cleanedUp;
    const lines = await this.lastLines();
    if (!isStuck) throw engineExited(this.description, await this.child.exited, lines);
    throw new DroidkilnError(
      "BOOT_TIMEOUT",
      `${this.description} opened no port in ${START_TIMEOUT_MS / 1000} s. Its last lines:\n${lines}`,
      "Check the host's load and disk, and the spec's raw flags.",
    );
  }

  /** The fatal line is often followed by pages of teardown. */
  async lastLines(): Promise<string> {
    const tail = this.child.lastLines();
    const log = await readFile(this.#started.logFile, "utf8").catch(() => "");
    const errors = lastLinesOf((log.match(/^.*\b(FATAL|PANIC|ERROR)\b.*$/gm) ?? []).join("\n"), 5);
    return [...errors.split("\n").filter((line) => !tail.includes(line)), tail].join("\n");
  }

  async afterBoot(guest: Guest): Promise<void> {
    // A first boot overwrites some settings after it reports completion, and sets this one last.
    // It stays 0 behind a setup wizard, so running out of time is no failure.
    const isProvisioned = async (): Promise<boolean> =>
      (await guest.shell("settings get global device_provisioned")).stdout.toString() === "1\n";
    await pollUntil(isProvisioned, PROVISIONING_MS * guest.patience);
    if (this.#started.machine.system.drawing) return;
    await guest.run(["setprop", "debug.hwui.drawing_enabled", "1"]);
  }

  async restore(): Promise<void> {
    const isOver = (): Promise<boolean> =>
      Promise.resolve(hasLoaded(this.#started.folder) || !this.child.running);
    await pollUntil(isOver, START_TIMEOUT_MS);
    if (!hasLoaded(this.#started.folder)) throw new Error("the emulator did not load its snapshot");
    this.#sessionStart = performance.now();
  }

  async save(): Promise<void> {
    await sleep(Math.max(0, this.#sessionStart + SHORTEST_SAVED_SESSION_MS - performance.now()));
    await saveAtExit(this.#started, () => this.controller.shutDown());
  }

  async screenshot(path: string): Promise<void> {
    await writeFile(path, await this.controller.screenshot());
  }

  /** Android's own power-off also unmounts /data, which closing the emulator does not. */
  async powerOff(guest: Guest): Promise<void> {
    this.#ending ??= "powered off";
    guest.run(["reboot", "-p"]).catch(() => undefined);
    if (await finishesWithin(this.child.exited, GUEST_POWER_OFF_MS * guest.patience)) return;
    // The guest is synced, and this is how Google's own tools end an emulator.
    await this.controller.shutDown();
  }

  async quit(): Promise<void> {
    this.#ending = "forced";
    await this.controller.shutDown();
  }

  async finish(): Promise<boolean> {
    await this.#started.cleanedUp;
    return this.#ending === "powered off" && this.child.process.exitCode === 0;
  }
}
