import { createServer } from "node:net";
import { $, fs, path } from "zx";
import { pollUntil } from "../../runtime/host/deadline.ts";
import { listen } from "../../runtime/server/addresses.ts";
import { readServerRecord } from "../../runtime/server/state-files.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { droidkiln, type Built } from "./command-line.ts";
import type { RowOptions } from "./row.ts";

export const CLI = packagePath("dist/droidkiln.cjs");
const ATTACH_MS = 60_000;

export interface Bench {
  home: string;
  env: Record<string, string>;
  /** Starts a device, and returns the process id of its server. */
  start(name: string): Promise<number>;
  /** Shows a device to an adb server of its own. */
  attach(name: string): Promise<{ serial: string; pid: number }>;
  close(): Promise<void>;
}

/** Devices of the row's spec, in a home of their own. */
export async function agentBench({ scratch, spec }: RowOptions): Promise<Bench> {
  const home = path.join(scratch, "home");
  const { location } = await droidkiln<Built>(home, "build", spec);
  const socket = path.join(scratch, "adb.sock");
  // Nothing else is passed on: NODE_EXTRA_CA_CERTS, for one, doubles the time of a bare `node`.
  const env: Record<string, string> = {
    ...{ PATH: process.env.PATH ?? "", HOME: scratch, DROIDKILN_HOME: home },
    ...{ ADB_SERVER_SOCKET: `localfilesystem:${socket}`, ADB_MDNS: "0" },
    ADB_LOCAL_TRANSPORT_MAX_PORT: "5554",
  };
  const stop = new AbortController();
  const inBackground = $({ env, quiet: true, nothrow: true, signal: stop.signal, prefix: "exec " });
  return {
    ...{ home, env },
    async start(name) {
      await droidkiln(home, "start", location, "--name", name);
      const record = await readServerRecord(path.join(home, "devices", name, "state"));
      return record?.pid ?? 0;
    },
    async attach(name) {
      const probe = createServer();
      const port = await listen(probe, "127.0.0.1", 0);
      probe.close();
      void inBackground`${process.execPath} ${CLI} forward ${name} --adb-port ${port}`;
      const server = inBackground`adb server nodaemon`;
      await pollUntil(() => fs.pathExists(socket), ATTACH_MS);
      const adb = $({ env, quiet: true, nothrow: true, timeout: ATTACH_MS });
      const answers = async (): Promise<boolean> =>
        (await adb`adb connect 127.0.0.1:${port} && adb shell true`).ok;
      if (!(await pollUntil(answers, ATTACH_MS))) throw new Error(`adb does not reach ${name}.`);
      return { serial: `127.0.0.1:${port}`, pid: server.pid ?? 0 };
    },
    async close() {
      stop.abort();
      await droidkiln(home, "stop", "--all");
    },
  };
}
