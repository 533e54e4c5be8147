import { launchDevice } from "../../runtime/devices/launch.ts";
import { openLocalPort } from "../../runtime/devices/local-port.ts";
import { endpointOf, waitForBoot } from "../../runtime/devices/status.ts";
import { stopDevice } from "../../runtime/devices/stop.ts";
import { acquire } from "../../runtime/fleet/acquire.ts";
import { readConnection } from "../../runtime/fleet/connection.ts";
import { membersOf } from "../../runtime/fleet/members.ts";
import { findImage } from "../../runtime/provision/images.ts";
import type { AgentEndpoint } from "../../runtime/server/client.ts";
import { DEFAULT_ADDRESS, localUrl } from "../../runtime/server/protocol.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { optionalDuration } from "../../schemas/sizes.ts";
import { say, withNote } from "../cli/outcome.ts";
import { StatusLine } from "../cli/status-line.ts";

export interface BorrowOptions {
  fleet?: string;
  holder?: string;
  timeout?: string;
  image?: string;
  bootTimeout?: string;
}

/** A device for the length of one command. */
export interface Borrowed {
  name: string;
  endpoint: AgentEndpoint;
  /** Where a program of this machine finds its server. */
  url: string;
  /** Aborted if it is taken away. */
  lost?: AbortSignal;
  giveBack(): Promise<unknown>;
}

async function lease(
  { fleet, holder, timeout }: BorrowOptions,
  signal: AbortSignal,
): Promise<Borrowed> {
  const timeoutMs = optionalDuration(timeout);
  const connection = await readConnection(homeFolder(), fleet);
  const notice = setTimeout(() => say(`Waiting for a free device of ${connection.name}.`), 3000);
  const held = await acquire(connection.name, membersOf(connection), {
    holder,
    timeoutMs,
    signal,
  }).finally(() => clearTimeout(notice));
  // Whoever connects still needs the lease's token.
  const guard = (): Promise<undefined> => Promise.resolve(undefined);
  const port = await openLocalPort({ port: 0, guard, open: held.passage.dial, report: say });
  return {
    ...{ name: held.device, endpoint: held.endpoint, url: localUrl(DEFAULT_ADDRESS, port) },
    ...{ lost: held.signal, giveBack: () => held.release() },
  };
}

async function start(
  reference: string,
  bootTimeoutMs: number | undefined,
  signal: AbortSignal,
): Promise<Borrowed> {
  const home = homeFolder();
  const request = { address: DEFAULT_ADDRESS, persistent: false, bootTimeoutMs };
  const { device } = await launchDevice(home, await findImage(home, reference), request);
  const giveBack = (): Promise<unknown> => stopDevice(home, device, {});
  const interrupt = (): void => void giveBack().catch(() => undefined);
  const status = new StatusLine();
  try {
    signal.throwIfAborted();
    signal.addEventListener("abort", interrupt);
    const report = (line: string): void => status.update(`${device.name}: ${line}`);
    await waitForBoot(device.name, () => endpointOf(device), report);
    const endpoint = await endpointOf(device);
    return { name: device.name, endpoint, url: endpoint.url, giveBack };
  } catch (error) {
    const { logs } = await stopDevice(home, device, { keepLogs: !signal.aborted });
    throw logs ? withNote(error, `The logs are in ${logs}.`) : error;
  } finally {
    signal.removeEventListener("abort", interrupt);
    status.clear();
  }
}

/** Leaves nothing behind if it fails, or if `signal` ends the wait. */
export function borrow(options: BorrowOptions, signal: AbortSignal): Promise<Borrowed> {
  const { image, bootTimeout, fleet, holder, timeout } = options;
  const misplaced = image === undefined ? [bootTimeout] : [fleet, holder, timeout];
  if (misplaced.some((value) => value !== undefined)) {
    const hint = "--boot-timeout goes with --image; --fleet, --holder and --timeout do not.";
    throw new DroidkilnError("USAGE", "These options do not go together.", hint);
  }
  return image === undefined
    ? lease(options, signal)
    : start(image, optionalDuration(bootTimeout), signal);
}
