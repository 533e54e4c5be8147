// `node runtime.mjs vm COMMAND`, which a kvm-vm machine also has as `droidkiln-vm COMMAND`.
import { readFile } from "node:fs/promises";
import { buffer, json } from "node:stream/consumers";
import {
  codeOf,
  DroidkilnError,
  formatReport,
  reportOf,
  withRoomHint,
} from "../../schemas/errors.ts";
import type { StageRequest } from "../../schemas/stages.ts";
import { vmPaths, type VmFile } from "../../schemas/vm.ts";
import { prepareServices } from "../display/prepare.ts";
import { instanceOf } from "../display/systemd.ts";
import { remove, writeJson } from "../host/files.ts";
import { fullDisk } from "../host/free-space.ts";
import { readManifest } from "../provision/images.ts";
import { fetchHealth } from "../server/client.ts";
import { DEFAULT_ADDRESS, localUrl } from "../server/protocol.ts";
import { isListening } from "../server/unix-sockets.ts";
import { prepareCapture } from "./capture.ts";
import { converge } from "./converge.ts";
import { findDevice, linkTo, listDevices } from "./devices.ts";
import { renewIdentity } from "./identity.ts";
import { applySettings, readInstalled, uninstall } from "./install.ts";
import { endJob, filesOf, runJob, startJob } from "./jobs.ts";
import { devicePaths } from "./layout.ts";
import { fence } from "./network.ts";
import { prepareHost, relink } from "./prepare-host.ts";
import { awaitOwnService } from "./readiness.ts";
import { writeVmFiles } from "./settings.ts";
import { inSandbox } from "./in-sandbox.ts";
import { runStageJob } from "./stage-job.ts";
import { systemctl } from "./systemctl.ts";
import { SERVER_PORT, servicePlanOf } from "./units.ts";
import { verifyFreshVm } from "./verify.ts";

type Report = (line: string) => void;
type Commands = Record<string, (args: string[], report: Report) => Promise<unknown>>;

const USAGE = "As root: droidkiln-vm devices | token [N] | link [N] [--view-only] | apply | renew";

const read = async <T>(): Promise<T> => (await json(process.stdin)) as T;

const forPeople: Commands = {
  async devices([flag]) {
    const devices = await listDevices();
    const lines = devices.map(({ number, state, url }) => `${number}  ${state.padEnd(8)}  ${url}`);
    console.log(flag === "--json" ? JSON.stringify(devices) : lines.join("\n"));
  },
  token: async ([device]) => console.log((await findDevice(device)).token),
  async link(args) {
    const device = args.find((arg) => arg !== "--view-only");
    console.log(await linkTo(device, args.includes("--view-only")));
  },
  apply: () => applySettings(),
  renew: async () =>
    renewIdentity(process.stdin.isTTY ? Buffer.alloc(0) : await buffer(process.stdin)),
};

const forBuilds: Commands = {
  "prepare-host": prepareHost,
  "start-stage": async () => startJob(await read()),
  async stage(_args, report) {
    if (!(await runJob(await read(), report))) process.exitCode = 2;
  },
  async job([output = "", token = ""], report) {
    const files = filesOf({ output, token });
    const request = JSON.parse(await readFile(files.request, "utf8")) as StageRequest;
    await remove(files.request);
    let succeeded = true;
    await runStageJob(request, report).catch(async (error: unknown) => {
      // apt, systemd and Node's own streams each word a full disk in their own way, or not at all.
      const cause = codeOf(error) === "DISK_FULL" ? error : ((await fullDisk("/var")) ?? error);
      console.log(formatReport(reportOf(withRoomHint(cause, request.roomHint))));
      succeeded = false;
    });
    await writeJson(files.status, { succeeded });
    process.exit();
  },
  async release(_args, report) {
    const request = await read<StageRequest>();
    await endJob(request.claim);
    if ((await readInstalled())?.token === request.claim.token) await uninstall();
    await inSandbox("release", request, report);
  },
  async "prepare-capture"([kind]) {
    if (kind !== "final" && kind !== "first-boot")
      throw new DroidkilnError("USAGE", "No such kind of capture.", "Give final or first-boot.");
    await prepareCapture(kind);
  },
  async verify() {
    const { timeoutMs } = await read<{ timeoutMs?: number }>();
    console.log(JSON.stringify(await verifyFreshVm(timeoutMs)));
  },
  async configure() {
    await writeVmFiles(await read<VmFile[]>());
    await applySettings();
  },
};

const forUnits: Commands = {
  setup: converge,
  async "open-network"([device = ""]) {
    const inside = await fence(Number(process.env.MAINPID));
    await relink(`/proc/${inside}/ns/net`, devicePaths(device).network);
    // A device that still runs is in the namespace of a pasta that has died. systemd replaces it.
    const unit = instanceOf("device", device);
    const server = Number(await systemctl("show", "--property=MainPID", "--value", unit));
    if (server > 0) process.kill(server);
  },
  "prepare-display": ([device = ""]) =>
    prepareServices(servicePlanOf(readManifest(vmPaths.image), device)),
  "await-socket": ([path = ""]) => awaitOwnService(() => isListening(path)),
  "await-device": () =>
    awaitOwnService(() =>
      fetchHealth({ url: localUrl(DEFAULT_ADDRESS, SERVER_PORT) }).then(
        ({ state }) => state === "ready",
        () => false,
      ),
    ),
};

export async function runVmCommand([name = "", ...args]: string[], report: Report): Promise<void> {
  const command = new Map(Object.entries({ ...forPeople, ...forBuilds, ...forUnits })).get(name);
  if (!command) throw new DroidkilnError("USAGE", `There is no command "${name}".`, USAGE);
  if (!(name in forUnits)) {
    if (process.getuid?.() !== 0) throw new DroidkilnError("USAGE", `${name} needs root.`, USAGE);
    process.umask(0o022);
  }
  await command(args, report);
}
