import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { connect, type NetConnectOpts } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Adbd } from "./machine.ts";

/** What init.environ.rc gives every service. */
export const environment = {
  PATH: "/sbin:/system/sbin:/system/bin:/system/xbin:/vendor/bin",
  ANDROID_DATA: "/data",
  ANDROID_ROOT: "/system",
  EXTERNAL_STORAGE: "/sdcard",
  TMPDIR: "/data/local/tmp",
};

const START_TIMEOUT_MS = 60_000;

/** Waits until a freshly started adbd listens. */
export async function whenListening(child: ChildProcess, address: NetConnectOpts): Promise<Adbd> {
  const exited = once(child, "exit");
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (child.exitCode === null && !child.signalCode && Date.now() < deadline) {
    const probe = connect(address);
    const listening = await once(probe, "connect").catch(() => undefined);
    probe.destroy();
    if (listening) {
      const stop = async () => void (child.kill("SIGKILL"), await exited);
      return { connect: () => connect(address).setNoDelay(), stop };
    }
    await sleep(25);
  }
  child.kill("SIGKILL");
  throw new Error("The stand-in's adbd did not start.");
}
