// One guest with over a gigabyte in use, saved in both ways: as an image's warm state, and by savevm.
import { fs, path } from "zx";
import { Guest } from "../../runtime/android/guest.ts";
import { machineFiles } from "../../runtime/engines/machine-files.ts";
import { copyMachine, deriveMachine, readMachine } from "../../runtime/engines/machine-folder.ts";
import { QEMU, qemuArguments, ramFileArguments } from "../../runtime/engines/qemu/command-line.ts";
import { dataLayers, qemuFiles } from "../../runtime/engines/qemu/disks.ts";
import { describeHost } from "../../runtime/engines/qemu/host.ts";
import { forwardedAdbPort } from "../../runtime/engines/qemu/launch.ts";
import { loadState } from "../../runtime/engines/qemu/migration.ts";
import { Qmp } from "../../runtime/engines/qemu/qmp.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { Child } from "../../runtime/host/child.ts";
import { pollUntil } from "../../runtime/host/deadline.ts";
import { MANIFEST_FILE } from "../../runtime/provision/images.ts";
import { recordContents } from "../../runtime/provision/store/contents.ts";
import { droidkiln, type Built } from "./command-line.ts";
import type { RowOptions } from "./row.ts";

const FILLER_MIB = 1024;
const PIECE_MIB = 8;
const TIMEOUT_MS = 600_000;
const SNAPSHOT = "busy";

export const report = (): void => undefined;

export async function firstAnswer(guest: Guest): Promise<void> {
  const answers = (): Promise<boolean> => guest.succeeds(["true"]).catch(() => false);
  if (!(await pollUntil(answers, TIMEOUT_MS))) throw new Error("adb never answered.");
}

/** Fills a tmpfs with bytes that are not zero, which QEMU would skip. Returns the memory in use. */
async function fillMemory(guest: Guest, mib: number): Promise<number> {
  await guest.becomeRoot();
  await guest.run(["mkdir", "/dev/filler"]);
  await guest.run(["mount", "-t", "tmpfs", "-o", `size=${mib + 64}m`, "tmpfs", "/dev/filler"]);
  const pieces = Array.from({ length: Math.ceil(mib / PIECE_MIB) }, () => "piece").join(" ");
  const line = `cd /dev/filler && head -c ${PIECE_MIB * 2 ** 20} /dev/urandom > piece && cat ${pieces} > all`;
  await guest.run(["sh", "-c", line], { timeoutMs: TIMEOUT_MS });
  const info = await guest.run(["cat", "/proc/meminfo"]);
  const kib = (name: string): number => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(info)?.[1]);
  return Math.round((kib("MemTotal") - kib("MemFree")) / 1024);
}

export interface Loaded {
  child: Child;
  guest: Guest;
}

export interface BusyGuest {
  image: string;
  guestMib: number;
  /** Makes `folder` a machine of its own for `loadVm`. */
  copyForLoadVm(folder: string): Promise<void>;
  /** Plain QEMU, with the same hardware. Returns when the guest runs again. */
  loadVm(folder: string): Promise<Loaded>;
}

export async function busyGuest({ scratch, spec, scale }: RowOptions): Promise<BusyGuest> {
  const [image, saved] = [path.join(scratch, "image"), path.join(scratch, "savevm")];
  const roomy = path.join(scratch, "roomy.yaml");
  await fs.outputJson(roomy, { extends: spec, memory: `${FILLER_MIB * (1 + Math.ceil(scale))}M` });
  const { location } = await droidkiln<Built>(path.join(scratch, "home"), "build", roomy);
  await deriveMachine(location, image, "link");
  const original = await RunningMachine.launch(image, { report, savesFor: "clones" });
  await original.waitUntilReady();
  const guestMib = await fillMemory(original.guest, Math.ceil(FILLER_MIB * scale));
  await original.save();
  await original.destroy();
  await fs.copy(path.join(location, MANIFEST_FILE), path.join(image, MANIFEST_FILE));
  await recordContents(image);

  const machine = readMachine(image);
  const host = await describeHost(path.join(image, qemuFiles.kernel), report);
  const adbKey = await fs.readFile(path.join(image, machineFiles.adbKey), "utf8");
  async function plainQemu(cwd: string, flags: string[]): Promise<[Child, Qmp, number]> {
    await fs.ensureDir(path.join(cwd, machineFiles.logs));
    const args = [...qemuArguments(machine, await dataLayers(cwd), host), ...flags];
    const child = new Child(QEMU, args, { cwd, logFile: "/dev/null", ownsStdout: true });
    const qmp = new Qmp(child);
    return [child, qmp, await forwardedAdbPort(qmp)];
  }

  await deriveMachine(image, saved, "refer", { start: "warm" });
  const incoming = [...ramFileArguments(machine, host, "private"), "-incoming", "defer"];
  const [child, qmp] = await plainQemu(saved, incoming);
  await loadState(qmp, true);
  const capabilities = [{ capability: "x-ignore-shared", state: false }];
  await qmp.execute("migrate-set-capabilities", { capabilities });
  await qmp.execute("human-monitor-command", { "command-line": `savevm ${SNAPSHOT}` });
  await qmp.execute("quit").catch(() => undefined);
  await child.exited;

  return {
    image,
    guestMib,
    copyForLoadVm: (folder) => copyMachine(saved, folder),
    async loadVm(folder) {
      // QEMU answers on its monitor only once it has loaded the snapshot.
      const [loaded, , adbPort] = await plainQemu(folder, ["-loadvm", SNAPSHOT]);
      return { child: loaded, guest: new Guest(adbPort, adbKey, 10, TIMEOUT_MS) };
    },
  };
}
