import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { pollUntil } from "../../host/deadline.ts";
import { machineFiles } from "../machine-files.ts";
import { saveFailed, saveUnsupported } from "../warm-state.ts";
import { qemuFiles } from "./disks.ts";
import type { Qmp } from "./qmp.ts";

const { stream } = qemuFiles;
const CONNECT_TIMEOUT_MS = 30_000;
const LAST_BYTES_TIMEOUT_MS = 60_000;

interface MigrationInfo {
  status?: string;
  "error-desc"?: string;
  "blocked-reasons"?: string[];
}

/** Both ends must agree on whether the stream leaves out the memory that is in the RAM file. */
async function agree(qmp: Qmp, hasRamFile: boolean): Promise<void> {
  const capabilities = [
    { capability: "events", state: true },
    { capability: "x-ignore-shared", state: hasRamFile },
  ];
  await qmp.execute("migrate-set-capabilities", { capabilities });
}

/** Loads the saved state into a QEMU that was started with `-incoming defer`, and lets it run. */
export async function loadState(qmp: Qmp, hasRamFile: boolean): Promise<void> {
  await loadPaused(qmp, hasRamFile);
  await qmp.execute("cont");
}

/** See `restoreForOne`. The guest is paused while the port is open, so nobody gets in unseen. */
export async function loadStateForOne(
  qmp: Qmp,
  hasRamFile: boolean,
  adbPort: number,
  connect: () => void,
): Promise<() => Promise<void>> {
  const monitor = async (line: string): Promise<string> =>
    String(await qmp.execute("human-monitor-command", { "command-line": line }));
  const callers = async (): Promise<number> =>
    (await monitor("info usernet")).match(/TCP\[(?!HOST_FORWARD).*\s5555\s+\d+\s+\d+\s*$/gm)
      ?.length ?? 0;
  const forward = `net tcp:127.0.0.1:${adbPort}`;
  await loadPaused(qmp, hasRamFile);
  connect();
  await pollUntil(async () => (await callers()) > 0, CONNECT_TIMEOUT_MS);
  const removal = await monitor(`hostfwd_remove ${forward}`);
  if (!removal.includes("removed")) throw new Error(removal.trim());
  // If the one is not ours, ours has been reset with the port, and the restore fails by that.
  if ((await callers()) !== 1)
    throw new Error("something else came to its adb port before it had a key of its own");
  await qmp.execute("cont");
  return async () => {
    const refusal = await monitor(`hostfwd_add ${forward}-:5555`);
    if (refusal) throw new Error(refusal.trim());
  };
}

async function loadPaused(qmp: Qmp, hasRamFile: boolean): Promise<void> {
  await agree(qmp, hasRamFile);
  // QEMU has `file:` only since 8.2.
  if (!(await qmp.migrate("migrate-incoming", `exec:cat ${stream}`)))
    throw new Error("QEMU refused the saved state");
}

/** Pauses the guest, and sends its later writes to `filename`, an empty layer. */
export async function freezeDisk(qmp: Qmp, filename: string): Promise<void> {
  const layer = { driver: "qcow2", file: { driver: "file", filename }, backing: null };
  await qmp.execute("stop");
  await qmp.execute("blockdev-add", { ...layer, "node-name": "later" });
  await qmp.execute("blockdev-snapshot", { node: "data", overlay: "later" });
}

/** Pauses the guest and writes its state. QEMU flushes the disks before it reports success. */
export async function saveState(qmp: Qmp, folder: string, hasRamFile: boolean): Promise<void> {
  const query = async (): Promise<MigrationInfo> =>
    (await qmp.execute("query-migrate")) as MigrationInfo;
  const [blocker] = (await query())["blocked-reasons"] ?? [];
  if (blocker) {
    const hint = "Remove that device from the spec's `qemu.flags`.";
    throw saveUnsupported(`QEMU cannot save this machine: ${blocker}`, hint);
  }
  await mkdir(join(folder, machineFiles.warm), { recursive: true });
  await agree(qmp, hasRamFile);
  await qmp.execute("migrate-set-parameters", { "max-bandwidth": 2 ** 40 });
  await qmp.execute("stop");
  // QEMU reports success before cat has written the last bytes, so the rename tells that.
  const uri = `exec:cat > ${stream}.tmp && mv ${stream}.tmp ${stream}`;
  const completed = await qmp.migrate("migrate", uri).catch((error: unknown) => {
    throw saveFailed(messageOf(error));
  });
  if (!completed) throw saveFailed((await query())["error-desc"] ?? "QEMU gave no reason.");
  const isWhole = (): Promise<boolean> => Promise.resolve(existsSync(join(folder, stream)));
  if (!(await pollUntil(isWhole, LAST_BYTES_TIMEOUT_MS)))
    throw saveFailed("its last bytes were not written.");
}
