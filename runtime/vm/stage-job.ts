// What a stage's unit does. It runs as root, and hands all but packages and units to the devices' user.
import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { StageKind, StageRequest } from "../../schemas/stages.ts";
import { vmPaths } from "../../schemas/vm.ts";
import { namesIn, remove } from "../host/files.ts";
import { adoptNetwork } from "../provision/downloads/spec-network.ts";
import type { Findings } from "../provision/stages/context.ts";
import { isComplete } from "../provision/store/contents.ts";
import { install } from "./install.ts";
import { hostPaths, NETWORK_USER } from "./layout.ts";
import { fence, pastaCommand } from "./network.ts";
import { addPackages, describeBase, installCaddy } from "./packages.ts";
import { idsOf } from "./prepare-host.ts";
import { emulatorSandbox } from "./sandbox.ts";
import { inSandbox } from "./in-sandbox.ts";
import { withCacheOnVm } from "./shared-cache.ts";

type Report = (line: string) => void;
type Work<K extends StageKind> = (request: StageRequest<K>, report: Report) => Promise<void>;

/** Does root's part, and then has the stage recorded like any other. */
async function perform(
  request: StageRequest,
  report: Report,
  work: () => Promise<Findings>,
): Promise<void> {
  const start = performance.now();
  const findings = await work();
  const performed = { findings, elapsedMs: performance.now() - start };
  await inSandbox("stage", { ...request, performed }, report);
}

const plain: Work<StageKind> = (request, report) => inSandbox("stage", request, report);

/** A mirror may be on the host's loopback, so downloads come before the network is closed. */
const booting: Work<StageKind> = async (request, report) => {
  if (Object.values(request.sources).some((source) => "url" in source))
    await inSandbox("download", request, report);
  const [program = "", ...args] = pastaCommand(["--tcp-ports", "none"]);
  const user = await idsOf(NETWORK_USER);
  // It ends with the job's unit.
  const pasta = spawn(program, args, { ...user, stdio: ["ignore", "ignore", "pipe"] });
  let complaint = "";
  pasta.on("error", (error) => (complaint = error.message));
  pasta.stderr.on("data", (chunk) => (complaint += String(chunk)));
  const inside = await fence(pasta.pid ?? 0).catch((error: unknown) => {
    if (!(error instanceof DroidkilnError)) throw error;
    throw new DroidkilnError(error.code, `${error.message}\n${complaint.trim()}`, error.hint);
  });
  await inSandbox("stage", request, report, emulatorSandbox(`/proc/${inside}/ns/net`));
};

const stages: { [K in StageKind]: Work<K> } = {
  "system-packages": (request, report) =>
    perform(request, report, async () => {
      const { mirrors, throwaway, claim } = request;
      await addPackages(claim.stage.inputs.packages, { mirrors, upgrade: throwaway }, report);
      // A machine made from the image may be given a domain.
      if (throwaway) await installCaddy(mirrors, report);
      return {};
    }),
  "android-sdk": plain,
  "virtual-device": plain,
  "display-stack": (request, report) =>
    perform(request, report, async () => {
      const { display, packages = [] } = request.claim.stage.inputs;
      await addPackages(packages, { mirrors: request.mirrors }, report);
      return { display, base: await describeBase() };
    }),
  "first-boot": booting,
  customization: booting,
  snapshot: booting,
  verification: booting,
  push: plain,
  installation: (request, report) =>
    perform(request, report, async () => {
      // A host has one installation. If this one fails, no earlier one may pass for still being there.
      const outputs = join(vmPaths.home, "stages");
      for (const name of await namesIn(outputs))
        if (name.startsWith("installation-")) await remove(join(outputs, name));
      await install(request, report);
      return {};
    }),
};

export async function runStageJob<K extends StageKind>(
  request: StageRequest<K>,
  report: Report,
): Promise<void> {
  const { output, stage } = request.claim;
  adoptNetwork(request.network);
  if (request.throwaway) await writeFile(hostPaths.throwaway, "");
  await withCacheOnVm(request, report, async () => {
    const exists = stage.kind !== "installation" && (await isComplete(join(vmPaths.home, output)));
    await (exists ? plain : stages[stage.kind])(request, report);
  });
}
