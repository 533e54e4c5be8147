import { chmod, mkdir, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Permission } from "../actions/contract.ts";
import { pollUntil } from "../host/deadline.ts";
import { tryLock, type FileLock } from "../host/file-lock.ts";
import { remove, writeJson } from "../host/files.ts";
import { readManifest } from "../provision/images.ts";
import { Access } from "./access.ts";
import { actionsOf, agentRoutes } from "./actions/of-device.ts";
import { permittedTunnels } from "./actions/permissions.ts";
import { listen } from "./addresses.ts";
import { hasKeptData } from "./device-disk.ts";
import { Device } from "./device.ts";
import { takeMembership } from "./fleet-keys.ts";
import { openFront } from "./front.ts";
import { jsonLog, textLog } from "./log.ts";
import { localUrl } from "./protocol.ts";
import { geometryRoutes } from "./routes/geometry.ts";
import { signInRoutes } from "./routes/sign-in.ts";
import { statusRoutes } from "./routes/status.ts";
import { tunnelsOf } from "./routes/tunnels.ts";
import { viewerRoutes } from "./routes/viewer.ts";
import { DeviceScreen, type ScreenOptions } from "./screen.ts";
import { stateFiles, type ServerRecord } from "./state-files.ts";
import { newSecret, takeSuppliedToken, writeToken } from "./token.ts";

/** Whoever asks whether a server lives holds its lock for a moment. */
const LOCK_TIMEOUT_MS = 2000;

export interface ServeOptions {
  image: string;
  state: string;
  name?: string;
  persistent: boolean;
  cold: boolean;
  address: string;
  port: number;
  bootTimeoutMs?: number;
  exitOnFailure: boolean;
  denied: Permission[];
  screen: ScreenOptions;
}

async function takeState(state: string): Promise<FileLock> {
  await mkdir(state, { recursive: true });
  // A volume's root may belong to someone else, who then decides its mode.
  await chmod(state, 0o700).catch(() => undefined);
  let lock: FileLock | undefined;
  const take = async (): Promise<boolean> =>
    (lock = await tryLock(join(state, stateFiles.lock))) !== undefined;
  await pollUntil(take, LOCK_TIMEOUT_MS);
  if (lock) return lock;
  const hint = "Each device needs a state folder or volume of its own.";
  throw new DroidkilnError("STATE_IN_USE", `Another device server uses ${state}.`, hint);
}

/** Serves one device until it is told to stop. Returns the exit status. */
export async function serve(options: ServeOptions): Promise<number> {
  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => stop.abort());
  // Nothing that this process or its engine makes is for other users, least of all a socket.
  process.umask(0o077);
  const token = (await takeSuppliedToken()) ?? newSecret();
  const membership = await takeMembership(options.address);
  // A fleet's host may point that path at a new image while this device still runs the old.
  const folder = membership ? await realpath(options.image) : resolve(options.image);
  const [manifest, state] = [readManifest(folder), resolve(options.state)];
  // Nothing of a holder's may outlast a restart.
  const disk = {
    image: { folder, manifest },
    state,
    persistent: options.persistent && !membership,
  };
  const name = options.name ?? manifest.name;
  const log = membership ? jsonLog({ fleet: membership.keys.fleet, device: name }) : textLog;

  const lock = await takeState(state);
  await remove(join(state, stateFiles.server));
  const keptData = await hasKeptData(disk);
  const screen = await DeviceScreen.of(manifest, state, options.screen);
  try {
    const device = new Device({
      ...disk,
      name,
      hasKeptData: keptData,
      cold: options.cold,
      screen,
      bootTimeoutMs: options.bootTimeoutMs,
      supervised: options.exitOnFailure,
      heal: membership !== undefined,
      log,
    });
    const access = new Access(token);
    const actions = actionsOf(device, state, options.denied);
    const routes = [
      ...statusRoutes(device),
      ...signInRoutes(access, screen.exists),
      ...geometryRoutes(device),
      ...agentRoutes(actions),
      ...viewerRoutes(),
    ];
    const tunnels = permittedTunnels(tunnelsOf(device), options.denied);
    const server = await openFront({
      ...{ device, access, routes, tunnels, actions, membership, log },
      stop: () => stop.abort(),
    });
    await writeToken(join(state, stateFiles.token), token);
    const url = localUrl(options.address, await listen(server, options.address, options.port));
    const record: ServerRecord = { version: 1, pid: process.pid, url };
    await writeJson(join(state, stateFiles.server), record);
    log(`serving ${manifest.id} on ${options.address}, port ${options.port}`);

    const outcome = await device.run(stop.signal);
    if (outcome !== "failed") log(outcome);
    await actions.close();
    const stoppedCleanly = outcome === "stopped cleanly";
    await writeJson(join(state, stateFiles.server), { ...record, stoppedCleanly });
    return stoppedCleanly ? 0 : 1;
  } finally {
    await screen.close();
    await lock.release();
  }
}
