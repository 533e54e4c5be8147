import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, open, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { storeCertificates, untrustedCertificates } from "../../runtime/android/certificates.ts";
import { Guest } from "../../runtime/android/guest.ts";
import { setLocale } from "../../runtime/android/region.ts";
import { Controller } from "../../runtime/engines/emulator/controller.ts";
import { emulatorEngine } from "../../runtime/engines/emulator/index.ts";
import { machineFiles } from "../../runtime/engines/machine-files.ts";
import { createMachine, deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { DownloadStore } from "../../runtime/provision/downloads/store.ts";
import { installSdk } from "../../runtime/provision/sdk/install.ts";
import { resolveSdk } from "../../runtime/provision/sdk/resolve.ts";
import { type Mirror, startMirror } from "../stand-in/mirror.ts";
import { buildSdkRepository } from "../stand-in/sdk/build.ts";
import { makeCertificate } from "../support/samples.ts";
import { serve } from "../unit/downloads/support.ts";
import { machineWith, system } from "../unit/emulator/support.ts";

const prefix = "https://dl.google.com/android/repository/";
let root: string;
let repository: string;
let mirror: Mirror;
let count = 0;
const newPath = () => join(root, String(count++));

async function newSdk(id = system, extraMirrors = [], store = "store") {
  const mirrors = [{ prefix, url: mirror.url }, ...extraMirrors];
  const [lock, folder] = [await resolveSdk({ system: id }, mirrors), newPath()];
  await installSdk(lock, folder, {
    store: new DownloadStore({ folder: join(root, store), mirrors }),
  });
  return folder;
}

async function newMachine(changes = {}, sdk?: string) {
  const [machine, folder] = [machineWith(changes), newPath()];
  await createMachine(machine, sdk ?? (await newSdk(machine.system.id)), folder);
  return folder;
}

async function launch(folder: string, options = {}) {
  const running = await RunningMachine.launch(folder, { report: () => undefined, ...options });
  onTestFinished(() => running.kill());
  return running;
}

async function boot(folder: string, options = {}) {
  const running = await launch(folder, options);
  await running.waitUntilReady(60_000);
  return running;
}

/** The command lines of the processes whose home is in `folder`. */
function processesOf(folder: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isOurs = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${folder}/`);
      return isOurs ? [readFileSync(`/proc/${pid}/cmdline`, "utf8")] : [];
    } catch {
      return [];
    }
  });
}

beforeAll(async () => {
  // The emulator's ini files give a meaning to %.
  root = await mkdtemp(join(tmpdir(), "droidkiln %HOME% é-"));
  repository = await buildSdkRepository();
  mirror = await startMirror({ "/": repository });
});
afterAll(async () => {
  await mirror.close();
  await rm(root, { recursive: true, force: true });
});
beforeEach(() => void vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null"));
afterEach(() => void vi.unstubAllEnvs());

it("boots, stops leaving nothing behind, and serves derived machines wherever they move", async () => {
  const home = newPath();
  await mkdir(home);
  vi.stubEnv("HOME", home).stubEnv("ANDROID_AVD_HOME", home).stubEnv("XDG_RUNTIME_DIR", home);
  const first = await newMachine();
  const built = await boot(first);
  expect(await built.guest.run(["wm", "size"])).toContain("540x1200");
  await built.guest.run(["settings", "put", "system", "screen_off_timeout", "12345"]);
  // Android writes a setting to disk 200 ms later.
  await sleep(1000);
  expect(processesOf(first).join()).toContain("crashpad_handler");
  await expect(emulatorEngine.assertStopped(first)).rejects.toMatchObject({
    code: "ENGINE_RUNNING",
  });
  expect(await built.stop()).toBe(true);
  expect([processesOf(first), readdirSync(home)]).toEqual([[], []]);
  await emulatorEngine.assertStopped(first);
  const search = ["-rlF", "--exclude-dir=logs", "--exclude-dir=sdk", "-e", "droidkiln %", first];
  expect(() => execFileSync("grep", search)).toThrow(expect.objectContaining({ status: 1 }));

  const [draft, image, a, b] = [newPath(), newPath(), newPath(), newPath()];
  await deriveMachine(first, draft, "link");
  await rm(first, { recursive: true });
  await rename(draft, image);
  const fingerprint = () => execFileSync("find", [image, "-printf", "%p %s %T@\n"]).toString();
  const before = fingerprint();
  await Promise.all([a, b].map((folder) => deriveMachine(image, folder, "refer")));
  const devices = await Promise.all([boot(a), boot(b)]);
  await devices[0].guest.run(["settings", "put", "system", "screen_off_timeout", "6"]);
  const timeouts = devices.map(({ guest }) =>
    guest.run(["settings", "get", "system", "screen_off_timeout"]),
  );
  expect(await Promise.all(timeouts)).toEqual(["6", "12345"]);
  expect(await devices[0].stop()).toBe(true);
  expect(processesOf(b).join()).toContain("crashpad_handler");
  expect(fingerprint()).toBe(before);
});

it("takes a screenshot over gRPC, which refuses a caller with no token", async () => {
  const { engine } = await boot(await newMachine({ offline: true }));
  const path = newPath();
  await engine.screenshot(path);
  expect(PNG.sync.read(await readFile(path))).toMatchObject({ width: 540, height: 1200 });
  await expect(new Controller(engine.adbPort + 1, "").screenshot()).rejects.toThrow(
    "UNAUTHENTICATED",
  );
});

it("fills an X screen with one window and no dialog, on an older release too", async () => {
  const older = {
    prefix: `${prefix}repository2-3.xml`,
    url: `${mirror.url}/repository2-3.older.xml`,
  };
  const { width, height } = machineWith().screen;
  const xvfb = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", `${width}x${height}x24`]);
  onTestFinished(() => void xvfb.kill());
  const name = `:${String((await once(xvfb.stdout, "data"))[0]).trim()}`;
  vi.stubEnv("ANDROID_STANDIN_FAULT", "earlier-crash");
  for (const [sdk, version] of [
    [await newSdk(system, [older]), "35.6.3"],
    [await newSdk(), "37"],
  ]) {
    const running = await boot(await newMachine({ proxy: "127.0.0.1:9" }, sdk), {
      xDisplay: { name },
    });
    const tree = execFileSync("xwininfo", ["-display", name, "-root", "-children"]).toString();
    const windows = [...tree.matchAll(/ \d+x\d+\+(\d+)\+\d+/g)].filter(
      ([, x]) => Number(x) < width,
    );
    expect(windows.map(([geometry]) => geometry)).toEqual([" 540x1200+0+0"]);
    expect(running.engine.description).toContain(version);
    expect(await running.stop()).toBe(true);
  }
});

it("turns drawing on for an ATD image", async () => {
  const atd = {
    ...machineWith().system,
    id: system.replace("google_apis", "aosp_atd"),
    drawing: false,
  };
  const { guest } = await boot(await newMachine({ system: atd }));
  expect(await guest.property("debug.hwui.drawing_enabled")).toBe("1");
});

it("gives Android 15 a CA that zygote sees, and a locale that outlasts a stored one", async () => {
  const [folder, ca] = [await newMachine(), newPath()];
  const certificates = join(folder, machineFiles.certificates);
  await writeFile(ca, makeCertificate("/CN=Ours"));
  await storeCertificates([ca], certificates);
  const running = await boot(folder);
  expect(await untrustedCertificates(running.guest, certificates)).toEqual([]);
  await running.guest.run(["settings", "put", "system", "system_locales", "en-US"]);
  await setLocale(running.guest, "de-DE");
  // Android writes a setting to disk 200 ms later.
  await sleep(400);
  await running.stop();
  expect(await (await boot(folder)).guest.run(["am", "get-config"])).toContain("de-rDE");
});

it("starts after a crash that left locks naming a live process, but not beside a live writer", async () => {
  const folder = await newMachine();
  const crashed = await boot(folder);
  await expect(launch(folder)).rejects.toMatchObject({ code: "ENGINE_RUNNING" });
  crashed.engine.child.process.kill("SIGKILL");
  expect([await crashed.engine.finish(), processesOf(folder)]).toEqual([false, []]);
  const lock = join(folder, "device.avd/hardware-qemu.ini.lock");
  await writeFile(lock, String(process.pid));

  const disk = await open(join(folder, "device.avd/userdata-qemu.img.qcow2"), "a");
  const writer = spawn("sleep", ["60"], { stdio: ["ignore", disk.fd, "ignore"] });
  onTestFinished(() => void writer.kill());
  await disk.close();
  await expect(emulatorEngine.assertStopped(folder)).rejects.toThrow(
    `process ${writer.pid} (sleep)`,
  );
  await expect(launch(folder)).rejects.toThrow(`process ${writer.pid} (sleep)`);
  expect(existsSync(lock)).toBe(true);
  writer.kill();
  await once(writer, "exit");
  expect(await (await boot(folder)).stop()).toBe(true);
});

/** Launches in another process, which reports the error or "launched" and then waits. */
async function launchElsewhere(folder: string, wrapper: string[] = []) {
  const module = new URL("../../runtime/engines/running-machine.ts", import.meta.url);
  const script = `const { RunningMachine } = await import(${JSON.stringify(module)});
    await RunningMachine.launch(process.argv[1], { report() {} })
      .then((running) => running.waitUntilReady())
      .then(() => console.log("launched"), (error) => console.log(error.code, error.hint));`;
  const node = [process.execPath, "--import=tsx", "--input-type=module", "-e", script, folder];
  const [program, ...args] = [...wrapper, ...node];
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, outcome: String((await once(child.stdout, "data"))[0]) };
}

it("refuses to capture after its supervisor is killed, and clears up at the next boot", async () => {
  const folder = await newMachine();
  const { child, outcome } = await launchElsewhere(folder);
  expect(outcome).toBe("launched\n");
  child.kill("SIGKILL");
  await once(child, "exit");
  await expect(emulatorEngine.assertStopped(folder)).rejects.toMatchObject({
    code: "ENGINE_RUNNING",
  });
  expect(await (await boot(folder)).stop()).toBe(true);
  expect(processesOf(folder)).toEqual([]);
  await emulatorEngine.assertStopped(folder);
});

it("names the fix when KVM is missing, or closed to this user", async () => {
  const [folder, node] = [await newMachine(), newPath()];
  vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", node);
  await expect(launch(folder)).rejects.toMatchObject({
    code: "KVM_UNAVAILABLE",
    hint: expect.stringContaining("--device /dev/kvm"),
  });
  await writeFile(node, "", { mode: 0 });
  // Root opens any file until it drops these.
  const unprivileged =
    process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  const { outcome } = await launchElsewhere(folder, unprivileged);
  expect(outcome).toMatch(new RegExp(`^KVM_UNAVAILABLE .*--group-add ${(await stat(node)).gid}`));
});

it("says how much disk a first boot needs, before it starts", async () => {
  const folder = await newMachine({ diskMib: 100 * 1024 * 1024 });
  await expect(launch(folder)).rejects.toThrow(/needs 120 TiB in .* which has .* free/);
});

it("fails at once with the emulator's fatal line", async () => {
  await expect(launch(await newMachine({ flags: ["-no-such-flag"] }))).rejects.toMatchObject({
    code: "ENGINE_EXITED",
    message: expect.stringContaining("unknown option: -no-such-flag"),
  });
  vi.stubEnv("ANDROID_STANDIN_FAULT", "exits-at-start");
  await expect(boot(await newMachine())).rejects.toThrow(
    /exited with status .*(FATAL|ERROR|PANIC)/s,
  );
});

it("tells unauthorized, offline and absent apart", async () => {
  const id = system.replace("google_apis", "google_apis_playstore");
  const play = await boot(
    await newMachine({ system: { ...machineWith().system, id, root: false } }),
  );
  const otherKey = await readFile(join(await newMachine(), "adbkey"), "utf8");
  const stateOf = (guest: Guest) => guest.run(["true"]).catch(({ code }) => code);
  const stranger = new Guest(play.engine.adbPort, otherKey, 1);
  expect(await stateOf(stranger)).toBe("ADB_UNAUTHORIZED");
  play.engine.child.process.kill("SIGSTOP");
  expect(await stateOf(stranger)).toBe("ADB_OFFLINE");
  play.engine.child.process.kill("SIGKILL");
  await play.engine.finish();
  expect(await stateOf(stranger)).toBe("ADB_ABSENT");
});

it("closes an emulator whose Android does not power off", async () => {
  const { engine } = await boot(await newMachine());
  await engine.powerOff({ run: async () => "", patience: 0.01 });
  expect(await engine.finish()).toBe(true);
});

it("kills a hung emulator with its helpers, and calls that stop dirty", async () => {
  vi.stubEnv("ANDROID_STANDIN_FAULT", "ignores-poweroff");
  const folder = await newMachine();
  expect([await (await boot(folder)).stop(2000), processesOf(folder)]).toEqual([false, []]);
});

it("boots from a system image whose first download was no zip", async () => {
  const images = `${prefix}sys-img/google_apis/`;
  let spoiled = 0;
  const { url } = await serve(async (request, response) => {
    const file = await readFile(join(repository, "sys-img/google_apis", request.url));
    response.end(request.url.endsWith(".zip") && spoiled++ === 0 ? file.fill(0, 100) : file);
  });
  await boot(await newMachine({}, await newSdk(system, [{ prefix: images, url }], "fresh")));
  expect(spoiled).toBe(2);
});
