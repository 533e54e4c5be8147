import type { StdioOptions } from "node:child_process";
import { constants } from "node:os";
import { Forwarding } from "../../runtime/devices/forwarding.ts";
import { parsePort } from "../../runtime/server/addresses.ts";
import { messageOf } from "../../schemas/errors.ts";
import { say, type Outcome } from "../cli/outcome.ts";
import { requireAdb } from "../run/adb.ts";
import { keepArtifacts } from "../run/artifacts.ts";
import { borrow, type Borrowed, type BorrowOptions } from "../run/borrow.ts";
import { runInForeground } from "../setup/terminal.ts";

interface RunOptions extends BorrowOptions {
  artifacts?: string;
  adbServerPort?: string;
  unguarded?: boolean;
  json?: boolean;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Returns the command's status. It is ended if its device is taken away. */
async function runWith(
  device: Borrowed,
  command: string[],
  options: RunOptions & { port?: number },
  interrupted: AbortSignal,
): Promise<number> {
  const { port: adbServerPort, unguarded = false, json } = options;
  const request = { hasDisplay: false, tcp: [], adbServerPort, unguarded, report: say };
  const forwarding = new Forwarding(device.endpoint, request);
  try {
    const { adb } = await forwarding.open();
    interrupted.throwIfAborted();
    if (adb && adb.serverPort === undefined)
      await runInForeground(["adb", "connect", adb.serial], { stdio: "ignore" });
    void forwarding.untilGone({ keepsProcess: false });
    const env = {
      ...process.env,
      ...{
        ANDROID_SERIAL: adb?.serial,
        DROIDKILN_URL: device.url,
        DROIDKILN_TOKEN: device.endpoint.token,
      },
      // These would win over ours.
      DROIDKILN_TOKEN_FILE: undefined,
      ...(adb?.serverPort && {
        ANDROID_ADB_SERVER_PORT: String(adb.serverPort),
        ...{ ANDROID_ADB_SERVER_ADDRESS: undefined, ADB_SERVER_SOCKET: undefined },
      }),
    };
    const stdio: StdioOptions = json ? [0, 2, 2] : "inherit";
    return await runInForeground(command, { env, stdio, signal: device.lost });
  } catch (error) {
    device.lost?.throwIfAborted();
    throw error;
  } finally {
    forwarding.close();
  }
}

export async function run(command: string[], options: RunOptions): Promise<Outcome> {
  const port = options.adbServerPort === undefined ? undefined : parsePort(options.adbServerPort);
  requireAdb();
  const interrupted = new AbortController();
  for (const name of SIGNALS)
    process.on(name, () => interrupted.abort(128 + constants.signals[name]));
  const { signal } = interrupted;
  let device: Borrowed | undefined;
  try {
    device = await borrow(options, signal);
    say(`Running on ${device.name}.`);
    const status = await runWith(device, command, { ...options, port }, signal);
    const artifacts =
      status === 0
        ? undefined
        : await keepArtifacts(device, options.artifacts).catch((error: unknown) => {
            say(`Nothing could be kept: ${messageOf(error)}`);
            return undefined;
          });
    if (artifacts)
      say(`It failed with status ${status}. Logcat and the screen are in ${artifacts}.`);
    return { json: { device: device.name, status, artifacts }, text: "", status };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { json: { status: signal.reason as number }, text: "", status: signal.reason as number };
  } finally {
    await device?.giveBack();
  }
}
