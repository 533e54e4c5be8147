import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DroidkilnError, messageOf, parseReport } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { keyOf } from "../../schemas/hash.ts";
import { docker, type DockerOptions } from "../container/docker.ts";
import { kvmFlags } from "../container/kvm.ts";
import { paths, SERVER_PORT, STOP_SECONDS } from "../container/layout.ts";
import { UNPRIVILEGED } from "../container/workbench.ts";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import { footprintOf } from "../../schemas/footprint.ts";
import { lastLinesOf } from "../host/child.ts";
import { pollUntil } from "../host/deadline.ts";
import { remove } from "../host/files.ts";
import { readServerRecord, stateFiles } from "../server/state-files.ts";
import { serveFlags, type Device, type DeviceDriver } from "./driver.ts";

const LISTEN_TIMEOUT_MS = 60_000;
/** Names the engine that runs the device, whatever DOCKER_HOST and the context are later. */
const ENGINE_FILE = "docker-host";

/** Of its container and its volume. Two homes may each have a device of one name. */
const nameOf = ({ name, folder }: Device): string => `droidkiln-${name}-${keyOf(folder).slice(10)}`;

function onEngine(device: Device, args: string[], options?: DockerOptions): Promise<string> {
  const file = join(device.folder, ENGINE_FILE);
  const host = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  return docker(args, { ...options, host });
}

function unlessAbsent(error: unknown): string {
  if (/no such |could not find the file/i.test(messageOf(error))) return "";
  throw error;
}

async function rememberEngine(device: Device): Promise<void> {
  const file = join(device.folder, ENGINE_FILE);
  if (existsSync(file)) return;
  const context = ["context", "inspect", "--format={{.Endpoints.docker.Host}}"];
  const host = process.env.DOCKER_HOST || (await docker(context)).trim();
  if (host.startsWith("unix://")) return writeFile(file, host);
  throw new DroidkilnError(
    "DOCKER_REMOTE",
    "This Docker is reached over a network, so a device's port would not be on this machine.",
    "Run `droidkiln start` on the Docker host, or use `docker run` as docs/docker.md shows.",
  );
}

export function memoryFlags(manifest: Manifest): string[] {
  const limit = `${footprintOf(manifest.machine).memoryMib}m`;
  return [`--memory=${limit}`, `--memory-swap=${limit}`];
}

const logOf = (device: Device): Promise<string> =>
  onEngine(device, ["logs", nameOf(device)], { withStderr: true });

async function waitUntilServing(device: Device): Promise<void> {
  let log = "";
  const isServing = (): boolean => /^\S+ serving /m.test(log);
  await pollUntil(async () => {
    log = await logOf(device);
    return isServing() || parseReport(log) !== undefined || !(await isAlive(device));
  }, LISTEN_TIMEOUT_MS);
  if (isServing()) return;
  throw (
    parseReport(log) ??
    new DroidkilnError(
      "SERVER_FAILED",
      `The device server did not start. Its container's last lines:\n${lastLinesOf(log) || "(none)"}`,
      "`droidkiln verify` checks the image, and `droidkiln doctor` this machine.",
    )
  );
}

async function isAlive(device: Device): Promise<boolean> {
  const args = ["container", "inspect", "--format={{.State.Running}}", nameOf(device)];
  const answer = await onEngine(device, args).catch((error: unknown) =>
    codeOf(error) === "DOCKER_UNAVAILABLE" ? "" : unlessAbsent(error),
  );
  return answer.trim() === "true";
}

const copyOut = (device: Device, path: string, to: string): Promise<string> =>
  onEngine(device, ["cp", `${nameOf(device)}:${paths.state}/${path}`, to]).catch(unlessAbsent);

const removeContainer = (device: Device): Promise<string> =>
  onEngine(device, ["rm", "--force", nameOf(device)]).catch(unlessAbsent);

/** A stopped device keeps its container, which holds its logs and keeps its image from being removed. */
export const containerDriver: DeviceDriver = {
  async launch(device, { folder: tag, manifest }, settings) {
    await rememberEngine(device);
    const { address, port } = device;
    const kvm = usesKvm(manifest.machine) ? await kvmFlags(tag) : [];
    const volume = `--mount=type=volume,source=${nameOf(device)},target=${paths.state}`;
    await removeContainer(device);
    await onEngine(device, [
      ...["run", "--detach", "--pull=never", `--name=${nameOf(device)}`],
      ...[...UNPRIVILEGED, ...memoryFlags(manifest), ...kvm, `--stop-timeout=${STOP_SECONDS}`],
      `--publish=${address.includes(":") ? `[${address}]` : address}:${port}:${SERVER_PORT}`,
      ...(device.persistent ? [volume] : []),
      // With no --exit-on-failure, a failed device stays to say why, as a bundle's does.
      ...[tag, ...serveFlags(device, settings)],
    ]).catch((error: unknown) => {
      if (!/already (allocated|in use)/.test(messageOf(error))) throw error;
      const message = `Port ${port} of ${address} is in use.`;
      throw new DroidkilnError("PORT_IN_USE", message, "Choose another with --port.");
    });
    await waitUntilServing(device);
  },

  isAlive,

  async token(device) {
    const file = `${paths.state}/${stateFiles.token}`;
    return (await onEngine(device, ["exec", nameOf(device), "cat", file])).trim();
  },

  diskBytes: (device) =>
    onEngine(device, ["exec", nameOf(device), "du", "-sB1", paths.state]).then(
      parseInt,
      () => undefined,
    ),

  async stop(device) {
    if (!existsSync(join(device.folder, ENGINE_FILE))) return false;
    const timeoutMs = 2 * STOP_SECONDS * 1000;
    await onEngine(device, ["stop", nameOf(device)], { timeoutMs }).catch(unlessAbsent);
    await remove(join(device.folder, stateFiles.server));
    await copyOut(device, stateFiles.server, device.folder);
    return (await readServerRecord(device.folder))?.stoppedCleanly === true;
  },

  async saveLogs(device, folder) {
    await writeFile(join(folder, "server.log"), await logOf(device));
    await copyOut(device, `${stateFiles.evidence}/.`, folder);
  },

  async discard(device) {
    if (!existsSync(join(device.folder, ENGINE_FILE))) return;
    await removeContainer(device);
    if (device.persistent) await onEngine(device, ["volume", "rm", "--force", nameOf(device)]);
  },
};
