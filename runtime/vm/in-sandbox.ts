import type { StageRequest } from "../../schemas/stages.ts";
import { vmPaths } from "../../schemas/vm.ts";
import type { Section } from "../display/systemd.ts";
import { jobUnitOf } from "./jobs.ts";
import { thisRuntime } from "./prepare-host.ts";
import { asDeviceUser } from "./sandbox.ts";
import { runStreaming } from "./streaming.ts";

/** Runs one of the runtime's commands on the home, as the devices' user. All but a release end with their job. */
export async function inSandbox(
  command: "stage" | "download" | "restore" | "pack" | "release",
  request: StageRequest & { file?: string },
  report: (line: string) => void,
  sandbox = asDeviceUser,
): Promise<void> {
  const job = command === "release" ? [] : [jobUnitOf(request.claim)];
  const properties: Section = {
    ...sandbox,
    ReadWritePaths: [vmPaths.home, ...[sandbox.ReadWritePaths ?? []].flat().map(String)],
    // For a proxy, or an authority of the user's own.
    EnvironmentFile: "-/etc/environment",
    BindsTo: job,
  };
  const flags = Object.entries(properties).flatMap(([key, values]) =>
    [values].flat().map((value) => `--property=${key}=${value}`),
  );
  const unit = job.map((name) => `--unit=${name.replace(/\.service$/, `-${command}`)}`);
  const words = ["systemd-run", "--quiet", "--pipe", "--collect", ...unit, ...flags];
  const runtime = [process.execPath, thisRuntime(), command, vmPaths.home];
  const sent = { ...request, vmFiles: undefined, cache: undefined };
  await runStreaming([...words, ...runtime], JSON.stringify(sent), report);
}
