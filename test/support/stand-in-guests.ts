// The stand-in's two wrappings, started by hand and reached with stock adb.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { $ } from "zx";
import { buildIso } from "../stand-in/iso/build.ts";
import { buildSdkRepository } from "../stand-in/sdk/build.ts";
import { freePort } from "./ports.ts";

export const patiently = { timeout: 120_000, interval: 200 };

/** A scratch home, with an adb server and key of its own. */
export async function workplace() {
  const home = fs.mkdtempSync(join(tmpdir(), "stand-in-"));
  const port = await freePort();
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin`,
    HOME: home,
    XDG_RUNTIME_DIR: home,
    ADB_SERVER_SOCKET: `localfilesystem:${home}/adb.sock`,
    ADB_LOCAL_TRANSPORT_MAX_PORT: "5554",
    ADB_MDNS: "0",
    ANDROID_SERIAL: `127.0.0.1:${port}`,
    ANDROID_EMULATOR_KVM_DEVICE: "/dev/null",
  };
  const sh = $({ cwd: home, env, quiet: true, timeout: 300_000 });
  const adb = async (...args: string[]) => (await sh`adb ${args}`.nothrow()).text().trim();
  const connect = async (...args: string[]) => {
    await adb("disconnect");
    await adb("connect", env.ANDROID_SERIAL);
    return adb(...args);
  };
  const start = (program: string, args: string[], more = {}) => {
    const child = spawn(program, args, { cwd: home, env: { ...env, ...more }, stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, exited: once(child, "exit") };
  };
  onTestFinished(async () => {
    await adb("kill-server");
    fs.rmSync(home, { recursive: true });
  });
  await adb("start-server");
  return { home, port, sh, adb, connect, start };
}

export type Workplace = Awaited<ReturnType<typeof workplace>>;

/** Unpacks the emulator and API 35, with an AVD named phone. */
export async function installSdk({ home, sh }: Workplace, hardware = "") {
  const repository = await buildSdkRepository();
  for (const zip of [
    "emulator-linux_x64-15917651",
    "platform-tools_r37.0.1-linux",
    "sys-img/google_apis/x86_64-35_r01",
  ]) {
    await sh`unzip -q ${repository}/${zip}.zip`;
  }
  const avd = join(home, ".android/avd/phone.avd");
  fs.mkdirSync(avd, { recursive: true });
  fs.writeFileSync(join(avd, "../phone.ini"), `path=${avd}\ntarget=android-35\n`);
  fs.writeFileSync(
    join(avd, "config.ini"),
    `hw.cpu.arch=x86_64\nimage.sysdir.1=x86_64/\n${hardware}`,
  );
}

/** Returns once its console answers. Without `vega`, it also waits for the home screen. */
export async function startEmulator(place: Workplace, vega = false) {
  const { home, port, start, connect } = place;
  await installSdk(place, "hw.keyboard=yes\nhw.lcd.width=720\nhw.lcd.height=1280\n");
  const consolePort = port - 1;
  const args = ["@phone", "-no-window", "-no-snapshot", "-port", String(consolePort)];
  const { child, exited } = start(join(home, "emulator/emulator"), args, {
    ANDROID_STANDIN_FAULT: vega ? "vega" : "",
  });
  const children = () => fs.readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8");
  await expect
    .poll(() => fs.existsSync(join(home, ".android/avd/phone.avd/bootcompleted.ini")), patiently)
    .toBe(true);
  // Its first child is crashpad_handler, which outlives it.
  const handler = parseInt(children());
  onTestFinished(async () => {
    child.kill();
    await exited;
    process.kill(handler);
  });
  if (!vega)
    await expect.poll(() => connect("shell", "service list"), patiently).toContain("Found 12");
  return { consolePort, discovery: join(home, `avd/running/pid_${child.pid}.ini`) };
}

/** Android 9 on QEMU. `exposed` is a port of the host that leads to the guest's 6790 from outside. */
export async function startIso({ port, sh, start, connect }: Workplace) {
  const [iso, exposed] = [await buildIso(), await freePort()];
  await sh`xorriso -osirrox on -indev ${iso} -extract /kernel kernel -extract /initrd.img initrd.img`;
  const forwards = `hostfwd=tcp:127.0.0.1:${port}-:5555,hostfwd=tcp:127.0.0.1:${exposed}-:6790`;
  start("qemu-system-x86_64", [
    ...["-cpu", "Nehalem", "-m", "1G", "-display", "none"],
    ...["-kernel", "kernel", "-initrd", "initrd.img"],
    ...["-append", "root=/dev/ram0 console=ttyS0 quiet SRC= VIRT_WIFI=0"],
    ...["-drive", `file=${iso},if=virtio,format=raw,readonly=on`],
    ...["-nic", `user,model=virtio-net-pci,restrict=on,${forwards}`],
  ]);
  await expect.poll(() => connect("shell", "service list"), patiently).toContain("Found 12");
  return { exposed };
}
