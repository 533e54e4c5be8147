// Device servers for the end-to-end tests, on the emulator stand-in, which boots in a second.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createMachine } from "../../../runtime/engines/machine-folder.ts";
import { DownloadStore } from "../../../runtime/provision/downloads/store.ts";
import { installSdk } from "../../../runtime/provision/sdk/install.ts";
import { resolveSdk } from "../../../runtime/provision/sdk/resolve.ts";
import { recordContents } from "../../../runtime/provision/store/contents.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { startMirror } from "../../stand-in/mirror.ts";
import { buildSdkRepository } from "../../stand-in/sdk/build.ts";
import { freePort } from "../../support/ports.ts";
import { droidkiln, execute, scratchFolder, type RunOptions } from "../../support/project.ts";
import { machineWith, system } from "../emulator/support.ts";

export const SERVER = packagePath("dist/server.mjs");
export const withKvm = { ANDROID_EMULATOR_KVM_DEVICE: "/dev/null" };
export const slowly = { timeout: 120_000, interval: 200 };

/** A bundle that has never booted. `changes` go into its manifest. */
export async function emulatorImage(changes = {}) {
  const root = scratchFolder();
  const [sdk, folder] = [join(root, "sdk"), join(root, "image")];
  const mirror = await startMirror({ "/": await buildSdkRepository() });
  const mirrors = [{ prefix: "https://dl.google.com/android/repository/", url: mirror.url }];
  const store = new DownloadStore({ folder: join(root, "store"), mirrors });
  await installSdk(await resolveSdk({ system }, mirrors), sdk, { store });
  await mirror.close();
  mkdirSync(folder);
  await createMachine(machineWith(), sdk, folder);
  const manifest = {
    ...{ version: 1, id: "phone-0123456789ab", name: "phone", target: "qemu", display: "viewer" },
    ...{ createdAt: new Date().toISOString(), machine: machineWith(), sources: {}, stages: [] },
    customization: { settings: {}, apps: [], files: [], certificates: [], run: [] },
    android: { release: "15", api: 35, fingerprint: "", abis: ["x86_64"], engine: "" },
    apps: [],
    ...changes,
  };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  await recordContents(folder);
  return folder;
}

/** A program that runs until the test ends it, or ends. */
export function background(program: string, args: string[], { env }: RunOptions = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const exited = once(child, "close").then(([status]) => status);
  const seen = { stdout: "", output: "" };
  child.stdout.on("data", (text) => (seen.stdout += text));
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (t) => (seen.output += t));
  // x11vnc now and then deadlocks in its signal handler.
  const stop = () => (child.kill(program === "x11vnc" ? "SIGKILL" : "SIGTERM"), exited);
  onTestFinished(async () => void (await stop()), 120_000);
  return { child, exited, seen, stop };
}

export async function serve(
  image: string,
  flags: string[] = [],
  env = {},
  state = scratchFolder(),
) {
  const port = String(await freePort());
  const args = [
    "serve",
    "--image",
    image,
    "--state",
    state,
    "--port",
    port,
    "--boot-timeout",
    "1m",
  ];
  const running = background(process.execPath, [SERVER, ...args, ...flags], {
    env: { ...withKvm, ...env },
  });
  const url = `http://127.0.0.1:${port}`;
  const tokenFile = join(state, "token");
  const token = () => readFileSync(tokenFile, "utf8").trim();
  const get = async (path: string, headers = {}) => (await fetch(url + path, { headers })).json();
  const health = () => get("/health").catch(() => ({}));
  return {
    ...{ ...running, state, port, url, token, health },
    /** What `view` and `forward` take in place of a name. */
    address: ["--url", url, "--token-file", tokenFile],
    status: () => get("/api/status", { authorization: `Bearer ${token()}` }),
    reaches: (wanted: string) => expect.poll(health, slowly).toMatchObject({ state: wanted }),
  };
}

/** Runs `droidkiln forward` for the rest of the test, and Debian's adb as it says to. */
export async function forward(args: string[]) {
  const serverPort = args.includes("--adb-port")
    ? []
    : ["--adb-server-port", String(await freePort())];
  const words = [packagePath("dist/droidkiln.js"), "forward", ...args, ...serverPort, "--json"];
  const running = background(process.execPath, words);
  await expect.poll(() => running.seen.stdout, slowly).toMatch(/^}$/m);
  const ports = JSON.parse(running.seen.stdout);
  expect(ports.error).toBeUndefined();
  const env = {
    HOME: scratchFolder(),
    ANDROID_ADB_SERVER_PORT: String(ports.adb.serverPort),
    ANDROID_SERIAL: ports.adb.serial,
  };
  const adb = (...words: string[]) => execute("timeout", ["60", "adb", ...words], { env });
  const shell = async (line: string) => (await adb("shell", line)).stdout.trim();
  return { ...running, ports, env, adb, shell };
}

export async function linkTo(args: string[]) {
  const { status, stdout, output } = await droidkiln(["view", ...args, "--print"]);
  expect(status, output).toBe(0);
  return stdout.trim();
}
