import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DroidkilnError, parseReport } from "../../schemas/errors.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { lastLinesOf } from "../host/child.ts";
import { pollUntil } from "../host/deadline.ts";
import { remove } from "../host/files.ts";
import { missingProgram, run } from "../host/run.ts";
import { readServerRecord, stateFiles } from "../server/state-files.ts";
import { readToken } from "../server/token.ts";
import { serveFlags, type Device, type DeviceDriver } from "./driver.ts";

const LISTEN_TIMEOUT_MS = 60_000;
/** Longer than all of the server's own deadlines for a stop without KVM. */
const STOP_TIMEOUT_MS = 15 * 60_000;
const KILL_TIMEOUT_MS = 10_000;
const LOG = "server.log";
const LOCK_IS_HELD = 75;

const stateOf = ({ folder }: Device): string => join(folder, "state");

/** Asks with a shared lock, so that two who ask at once do not take each other for the server. */
async function isAlive(device: Device): Promise<boolean> {
  const lock = join(stateOf(device), stateFiles.lock);
  if (!existsSync(lock)) return false;
  const flock = spawn("flock", ["-sn", "-E", String(LOCK_IS_HELD), lock, "true"], {
    stdio: "ignore",
  });
  const [status] = (await once(flock, "exit").catch(() => {
    throw missingProgram("flock");
  })) as [number | null];
  return status === LOCK_IS_HELD;
}

/** A process id alone proves nothing: it may be reused, or belong to another container. */
async function signalServer(device: Device, signal: NodeJS.Signals): Promise<void> {
  const { pid = 0 } = (await readServerRecord(stateOf(device))) ?? {};
  const words = await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
  try {
    if (words.includes(`\0--name\0${device.name}\0`)) return void process.kill(pid, signal);
  } catch (error) {
    if (codeOf(error) !== "ESRCH") throw error;
  }
  if (!(await isAlive(device))) return;
  throw new DroidkilnError(
    "DEVICE_UNREACHABLE",
    `The server of ${device.name} runs, but not among the processes that can be seen from here.`,
    "Stop it on the host or in the container where it was started.",
  );
}

/** Runs the server as a process of its own, which outlives the command that started it. */
export const bundleDriver: DeviceDriver = {
  async launch(device, image, settings) {
    const state = stateOf(device);
    await Promise.all([stateFiles.server, stateFiles.evidence].map((f) => remove(join(state, f))));
    const args = [
      ...[packagePath("dist/server.mjs"), "serve", ...serveFlags(device, settings)],
      ...["--image", image.folder, "--state", state],
      ...["--listen", device.address, "--port", String(device.port)],
      ...(device.persistent ? ["--persistent"] : []),
    ];
    const log = await open(join(device.folder, LOG), "w", 0o600);
    const server = spawn(process.execPath, args, {
      detached: true,
      stdio: ["ignore", log.fd, log.fd],
    });
    server.unref();
    await Promise.all([once(server, "spawn"), log.close()]);
    const listens = async (): Promise<boolean> => (await readServerRecord(state)) !== undefined;
    const hasEnded = (): boolean => (server.exitCode ?? server.signalCode) !== null;
    await pollUntil(async () => hasEnded() || listens(), LISTEN_TIMEOUT_MS);
    if (await listens()) return;
    server.kill("SIGKILL");
    const output = await readFile(join(device.folder, LOG), "utf8");
    throw (
      parseReport(output) ??
      new DroidkilnError(
        "SERVER_FAILED",
        `The device server did not start. Its last lines:\n${lastLinesOf(output) || "(none)"}`,
        "`droidkiln doctor` checks this machine.",
      )
    );
  },

  isAlive,

  token: (device) => readToken(join(stateOf(device), stateFiles.token)),

  // du counts blocks, and a file with several names once. It fails if a file goes meanwhile.
  diskBytes: ({ folder }) => run("du", ["-sB1", folder]).then(parseInt, () => undefined),

  async stop(device) {
    const isGone = async (): Promise<boolean> => !(await isAlive(device));
    for (const [signal, timeoutMs] of [
      ["SIGTERM", STOP_TIMEOUT_MS],
      ["SIGKILL", KILL_TIMEOUT_MS],
    ] as const) {
      if (await isGone()) break;
      await signalServer(device, signal);
      await pollUntil(isGone, timeoutMs);
    }
    return (await readServerRecord(stateOf(device)))?.stoppedCleanly === true;
  },

  async saveLogs(device, folder) {
    const [log, evidence] = [join(device.folder, LOG), join(stateOf(device), stateFiles.evidence)];
    if (existsSync(log)) await cp(log, join(folder, LOG));
    if (existsSync(evidence)) await cp(evidence, folder, { recursive: true });
  },
};
