import { existsSync } from "node:fs";
import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError, reportOf } from "../../schemas/errors.ts";
import type { Machine } from "../../schemas/generated/machine.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { trustCertificates } from "../android/certificates.ts";
import { Guest } from "../android/guest.ts";
import { waitUntilReady } from "../android/readiness.ts";
import { makeAdbKeyReplaceable, replaceAdbKey, wake } from "../android/wake.ts";
import { finishesWithin, pollUntil, withDeadline } from "../host/deadline.ts";
import { remove } from "../host/files.ts";
import type { EngineProcess, LaunchOptions } from "./engine.ts";
import { engineExited } from "./errors.ts";
import { machineFiles } from "./machine-files.ts";
import { engineOf, readMachine } from "./machine-folder.ts";
import { forceStop, stopCleanly } from "./stop.ts";
import { writeWarmRecord } from "./warm-state.ts";

/** A first boot takes up to half an hour under TCG. */
const BOOT_TIMEOUT_MS = { kvm: 10 * 60_000, tcg: 60 * 60_000 };
const RESTORE_TIMEOUT_MS = { kvm: 90_000, tcg: 180_000 };
const PATIENCE = { kvm: 1, tcg: 10 };
/** A restored adbd listens already, so a slow handshake is better waited for than begun again. */
const RESTORED_HANDSHAKE_MS = 5000;
const EVIDENCE_TIMEOUT_MS = 20_000;

/** One boot of a machine folder, on either engine. Builds, verification and devices all use it. */
export class RunningMachine {
  readonly machine: Machine;
  readonly folder: string;
  readonly engine: EngineProcess;
  readonly guest: Guest;
  /** Rejects, with the engine's last lines, when it exits for any reason. */
  readonly death: Promise<never>;
  readonly #gone = new AbortController();
  readonly #report: (line: string) => void;

  static async launch(folder: string, options: LaunchOptions): Promise<RunningMachine> {
    const machine = readMachine(folder);
    const adbKey = await readFile(join(folder, machineFiles.adbKey), "utf8");
    await remove(join(folder, machineFiles.logs));
    await mkdir(join(folder, machineFiles.logs));
    const engine = await engineOf(machine).launch(machine, folder, options);
    options.report(`started ${engine.description} with ${engine.acceleration.toUpperCase()}`);
    return new RunningMachine(machine, folder, engine, adbKey, options);
  }

  private constructor(
    machine: Machine,
    folder: string,
    engine: EngineProcess,
    adbKey: string,
    { report, restore }: LaunchOptions,
  ) {
    this.machine = machine;
    this.folder = folder;
    this.engine = engine;
    this.guest = new Guest(
      engine.adbPort,
      adbKey,
      PATIENCE[engine.acceleration],
      restore && RESTORED_HANDSHAKE_MS,
    );
    this.#report = report;
    this.death = engine.child.exited.then(async (how) => {
      this.#gone.abort();
      this.guest.disconnect();
      throw engineExited(engine.description, how, await engine.lastLines());
    });
    this.death.catch(() => undefined);
  }

  /** Settles as `work` does, but if the engine exits, fails at once and gives that as the cause. */
  async whileAlive<T>(work: Promise<T>): Promise<T> {
    try {
      return await Promise.race([work, this.death]);
    } catch (error) {
      // A dying engine drops the adb connection a moment before its exit is seen.
      if (await finishesWithin(this.engine.child.exited, 300)) return this.death;
      throw error;
    }
  }

  /** Also serves after the guest has rebooted. */
  async waitUntilReady(timeoutMs = BOOT_TIMEOUT_MS[this.engine.acceleration]): Promise<void> {
    const options = { timeoutMs, signal: this.#gone.signal, report: this.#report };
    await this.whileAlive(waitUntilReady(this.guest, options));
    await this.whileAlive(this.#afterStart());
  }

  async #afterStart(): Promise<void> {
    await this.engine.afterBoot(this.guest);
    await trustCertificates(this.guest, join(this.folder, machineFiles.certificates));
  }

  /** After a launch with `restore`. Returns what the guest would not let us put right. */
  restore(bootTimeoutMs = Infinity): Promise<string[]> {
    const { engine, guest } = this;
    const timeoutMs = Math.min(RESTORE_TIMEOUT_MS[engine.acceleration], bootTimeoutMs);
    const late = (): Error => new Error(`Android did not answer in ${formatDuration(timeoutMs)}`);
    const answers = (): Promise<boolean> => {
      this.#gone.signal.throwIfAborted();
      return guest.use("Connecting", timeoutMs, () => Promise.resolve(true)).catch(() => false);
    };
    const steps = async (): Promise<string[]> => {
      const { restoreForOne } = engine;
      const hasOthersKey = existsSync(join(this.folder, machineFiles.savedKey));
      await (restoreForOne && hasOthersKey
        ? this.#restoreWithOwnKey(restoreForOne, timeoutMs)
        : engine.restore());
      if (!(await pollUntil(answers, timeoutMs))) throw late();
      const caveats = await wake(guest, this.machine.system.root);
      await this.#afterStart();
      return caveats;
    };
    return this.whileAlive(withDeadline(steps(), timeoutMs, late));
  }

  async #restoreWithOwnKey(
    restoreForOne: NonNullable<EngineProcess["restoreForOne"]>,
    timeoutMs: number,
  ): Promise<void> {
    const read = (name: string): Promise<string> => readFile(join(this.folder, name), "utf8");
    const [savedKey, ownKey] = await Promise.all([
      read(machineFiles.savedKey),
      read(machineFiles.adbPublicKey),
    ]);
    // It has one try, so its handshake gets all the time there is.
    const asSaved = new Guest(this.guest.adbPort, savedKey, this.guest.patience, timeoutMs);
    let replaced: Promise<void> | undefined;
    try {
      const admitAll = await restoreForOne(() => {
        (replaced = replaceAdbKey(asSaved, ownKey)).catch(() => undefined);
      });
      await replaced;
      // While this connection lasts, the kernel gives the port to nobody else.
      await admitAll();
    } finally {
      asSaved.disconnect();
    }
  }

  /** Writes warm state into the folder. The engine has then exited, or is paused if it can `proceed`. */
  async save({ keepsKey = false } = {}): Promise<void> {
    if (!keepsKey && this.engine.restoreForOne) await makeAdbKeyReplaceable(this.guest);
    // So that the disks are also good for a cold boot, where the memory does not fit.
    await this.guest.run(["sync"]);
    await this.engine.save();
    await writeWarmRecord(this.folder, { version: 1, fit: this.engine.fit });
  }

  /** Ends the engine at once. Only for disks that are saved, or about to be thrown away. */
  async destroy(): Promise<void> {
    this.engine.child.process.kill("SIGKILL");
    await this.engine.child.exited;
    await this.engine.finish();
  }

  /** Returns whether the stop was clean. Either way, the engine is gone afterwards. */
  stop(timeoutMs?: number): Promise<boolean> {
    return stopCleanly(this.engine, this.guest, this.#report, timeoutMs);
  }

  kill(): Promise<void> {
    return forceStop(this.engine, this.#report);
  }

  /** Ends a boot that went wrong. Returns `error`, which then says where the evidence is. */
  async abandon(error: unknown, evidenceFolder: string): Promise<unknown> {
    try {
      await this.keepEvidence(evidenceFolder);
      const { code, message, hint } = reportOf(error);
      return new DroidkilnError(code, message, `${hint} The logs are in ${evidenceFolder}.`);
    } catch {
      // A full disk may be why the boot failed.
      return error;
    } finally {
      await this.kill();
    }
  }

  /** Saves the logs, logcat and a screenshot, as far as each can still be had. */
  async keepEvidence(folder: string): Promise<void> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const logcat = async (): Promise<void> => {
      await writeFile(
        join(folder, "logcat.txt"),
        (await this.guest.shell("logcat -d -v threadtime")).stdout,
      );
    };
    if (this.engine.child.running) {
      const attempts = [logcat(), this.engine.screenshot(join(folder, "screen.png"))];
      await finishesWithin(Promise.allSettled(attempts), EVIDENCE_TIMEOUT_MS);
    }
    await cp(join(this.folder, machineFiles.logs), folder, { recursive: true });
  }
}
