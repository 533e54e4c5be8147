// The processes of a fleet of bundles: its servers and its keeper. They outlive what starts them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { fleetFolder } from "../../../schemas/fleet-host.ts";
import type { Device } from "../../devices/driver.ts";
import { driverOf } from "../../devices/drivers.ts";
import { pollUntil } from "../../host/deadline.ts";
import { remove } from "../../host/files.ts";
import { readServerRecord, stateFiles } from "../../server/state-files.ts";
import type { Marked } from "./marks.ts";

const LISTEN_TIMEOUT_MS = 60_000;
export const SERVER_LOG = "server.log";

/** In a fleet's folder. */
export const fleetFiles = {
  keys: "keys.json",
  server: "server.mjs",
  keeper: "keeper.json",
  keeperLock: "keeper.lock",
  keeperLog: "keeper.log",
};

export const stateOf = ({ folder }: Device): string => join(folder, "state");

/** Pulumi hands its commands the passphrase and the cloud's keys, which nothing that lives on may keep. */
const INHERITED =
  /^(PATH|HOME|USER|LANG|TZ|TMPDIR|XDG_RUNTIME_DIR|ANDROID_\w+|DROIDKILN_(HOME|DENY))$/;

export function lastingVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
}

/** Starts Node so that it outlives this process. Resolves with whether it has ended. */
export async function spawnDetached(
  args: string[],
  logFile: string,
  variables: NodeJS.ProcessEnv = {},
): Promise<() => boolean> {
  const log = await open(logFile, "a", 0o600);
  const child = spawn(process.execPath, args, {
    ...{ cwd: "/", env: { ...lastingVariables(), ...variables } },
    ...{ detached: true, stdio: ["ignore", log.fd, log.fd] },
  });
  child.unref();
  await Promise.all([once(child, "spawn"), log.close()]);
  return () => (child.exitCode ?? child.signalCode) !== null;
}

/** The caller holds the device's lock. Returns whether the server listens. */
export async function spawnServer(home: string, { device, mark }: Marked): Promise<boolean> {
  const [folder, state] = [fleetFolder(home, mark.fleet), stateOf(device)];
  await remove(join(state, stateFiles.server));
  const args = [
    ...[join(folder, fleetFiles.server), "serve", "--name", device.name, "--exit-on-failure"],
    ...["--image", mark.runs.source, "--state", state, "--port", String(device.port)],
    ...(mark.bootTimeoutMs ? ["--boot-timeout", `${mark.bootTimeoutMs / 1000}s`] : []),
  ];
  const hasEnded = await spawnDetached(args, join(device.folder, SERVER_LOG), {
    DROIDKILN_FLEET_KEYS_FILE: join(folder, fleetFiles.keys),
    DROIDKILN_FLEET_ADDRESS: mark.runs.listen,
    DROIDKILN_FLEET_PORT: String(mark.port),
  });
  const listens = async (): Promise<boolean> => (await readServerRecord(state)) !== undefined;
  await pollUntil(async () => hasEnded() || listens(), LISTEN_TIMEOUT_MS);
  return (await listens()) && driverOf(device).isAlive(device);
}
