// A booted device and the ways to drive it, for tests of the actions themselves.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { createMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { DownloadStore } from "../../runtime/provision/downloads/store.ts";
import { installSdk } from "../../runtime/provision/sdk/install.ts";
import { resolveSdk } from "../../runtime/provision/sdk/resolve.ts";
import { validateArguments } from "../../schemas/actions/validate.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { onPackets } from "../stand-in/android/system/adb-protocol.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { buildSdkRepository } from "../stand-in/sdk/build.ts";
import { machineWith } from "../unit/emulator/support.ts";
import { scratchFolder, writeFiles } from "./project.ts";

export const APP = "com.example.shop";

export function apkFile(options: Partial<Parameters<typeof makeApk>[0]> = {}) {
  const apk = makeApk({
    package: APP,
    scheme: "shop",
    permissions: ["android.permission.CAMERA"],
    ...options,
  });
  return join(writeFiles(scratchFolder(), { "app.apk": apk }), "app.apk");
}

export async function bootEmulator(api: number, tag = "google_apis") {
  vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
  const id = `system-images;android-${api};${tag};x86_64`;
  const mirror = await startMirror({ "/": await buildSdkRepository() });
  const mirrors = [{ prefix: "https://dl.google.com/android/repository/", url: mirror.url }];
  const [sdk, store, folder] = ["sdk", "store", "machine"].map((name) =>
    join(scratchFolder(), name),
  );
  await installSdk(await resolveSdk({ system: id }, mirrors), sdk, {
    store: new DownloadStore({ folder: store, mirrors }),
  });
  await mirror.close();
  await createMachine(machineWith({ system: { ...machineWith().system, id, api } }), sdk, folder);
  return boot(folder);
}

export async function boot(folder: string) {
  const running = await RunningMachine.launch(folder, { report: () => undefined });
  await running.waitUntilReady(180_000);
  await running.guest.run(["wm", "dismiss-keyguard"]);
  return running;
}

/** Calls actions as the interfaces do: validated, with their defaults. */
export function driverOf(runner: ActionRunner) {
  const call = (signal = new AbortController().signal) => ({
    signal,
    scratch: async () => scratchFolder(),
  });
  const run = async (name, args = {}, signal?: AbortSignal) =>
    runner.run(name, validateArguments(name, args), call(signal));
  const text = async (): Promise<string> => (await run("observe")).text;
  return {
    run,
    text,
    follow: (args, signal?: AbortSignal) =>
      runner.stream("followLogcat", validateArguments("followLogcat", args), call(signal)),
    fails: (name, args, code: string, message = "") =>
      expect(run(name, args)).rejects.toMatchObject({
        code,
        message: expect.stringContaining(message),
        hint: expect.stringMatching(/\w/),
      }),
    refOf: async (words: string): Promise<string> =>
      (await run("find", { text: words })).elements.find(({ ref }) => ref).ref,
    /** Starts the app afresh, on one of its pages. */
    async open(page = "Main") {
      const command = `am start -W -S -n ${APP}/.MainActivity --es page ${page.toLowerCase()}`;
      expect(await run("shell", { command })).toMatchObject({ status: 0, stderr: "" });
    },
  };
}

export type Driver = ReturnType<typeof driverOf>;

/** Stands in an adb connection, notes what the host asks for, and can cut it. */
export async function tapAdb(port: number) {
  const sockets = new Set<Socket>();
  const wire = {
    port: 0,
    /** Each service opened and each request written. */
    requests: [] as string[],
    /** The connection is cut once the guest has been sent a request that matches. */
    cutAfter: undefined as RegExp | undefined,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => void (server.close(), wire.cut()),
  };
  const server = createServer({ noDelay: true }, (host) => {
    const guest = connect({ port, host: "127.0.0.1", noDelay: true });
    sockets.add(host);
    host.on("error", () => undefined).on("close", () => guest.end());
    guest.on("error", () => undefined).on("close", () => host.destroy());
    guest.on("data", (bytes) => host.write(bytes));
    onPackets(host, ({ command, data }, bytes) => {
      guest.write(bytes);
      const request = data.toString().split(/[\r\0]/)[0];
      if (command === "OPEN" || (command === "WRTE" && /^(GET|POST) /.test(request)))
        wire.requests.push(request);
      if (!wire.cutAfter?.test(request)) return;
      wire.cutAfter = undefined;
      guest.removeAllListeners("data").resume();
      host.removeAllListeners("close").destroy();
      // Long enough for the request to take effect.
      setTimeout(() => guest.end(), 1000);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  wire.port = (server.address() as { port: number }).port;
  return wire;
}

/** A stock adb server on a private socket, which the environment then names. */
export async function startAdbServer(keyFile?: string) {
  const home = mkdtempSync(join(tmpdir(), "adb-"));
  const socket = join(home, "socket");
  const address = { ADB_SERVER_SOCKET: `localfilesystem:${socket}` };
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    ADB_USB: "0",
    ADB_EMU: "0",
    ADB_MDNS: "0",
    ADB_VENDOR_KEYS: keyFile,
    ...address,
  };
  const child = spawn("adb", ["server", "nodaemon"], { env, stdio: "ignore" });
  await vi.waitUntil(() => existsSync(socket), 30_000);
  vi.stubEnv("ADB_SERVER_SOCKET", address.ADB_SERVER_SOCKET);
  return {
    adb: (...words: string[]) => promisify(execFile)("adb", words, { env, timeout: 60_000 }),
    async close() {
      child.kill("SIGKILL");
      await once(child, "exit");
      rmSync(home, { recursive: true });
    },
  };
}
