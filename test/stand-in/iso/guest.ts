// The system server's entry point inside the QEMU guest.
import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Exit } from "../android/commands/call.ts";
import { serveCommands } from "../android/commands/server.ts";
import { environment, whenListening } from "../android/system/adbd.ts";
import { type Machine, ROOT } from "../android/system/machine.ts";
import { System } from "../android/system/system.ts";
import { attachConsole } from "./console.ts";
import { serveNativeBridge } from "./native-bridge.ts";

const ADB_PORT = 5555;
const ADBD_PORT = 15555;
/** uvesafb can set only the modes of the VGA BIOS. */
const BIOS_MODES = [
  ...["640x480", "800x600", "1024x768", "1152x864", "1280x720", "1280x768", "1280x800", "1280x960"],
  ...["1280x1024", "1400x1050", "1440x900", "1600x900", "1600x1200", "1680x1050", "1920x1080"],
  ...["1920x1200", "2560x1440", "2560x1600"],
];

// Each input device keeps one of libuv's threads waiting.
process.env.UV_THREADPOOL_SIZE = "12";

const words = fs.readFileSync("/proc/cmdline", "utf8").trim().split(" ");
const argument = (name: string) =>
  words.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
const bliss = !fs.existsSync("/default.prop");
const mode = BIOS_MODES.find((name) => name === argument("UVESA_MODE")) ?? "1024x768";
const [width = 0, height = 0] = mode.split("x").map(Number);
const busybox = (...args: string[]) => spawnSync("/system/bin/busybox", args);
const say = (line: string) => fs.writeSync(1, `${line}\n`);

const machine: Machine = {
  display: { width, height },
  faults: argument("standin.fault")?.split(",").filter(Boolean) ?? [],
  earlyProperties: {
    "ro.hardware": "android_x86_64",
    // Bliss reads DPI in its init.sh, where Android-x86 does so in the initrd.
    ...(bliss && { "ro.sf.lcd_density": argument("DPI") ?? "160" }),
  },
  // device/generic/common's overlay.
  settings: { system: { screen_off_timeout: "600000" }, secure: { "lockscreen.disabled": "1" } },
  commands: {
    remount({ uid }) {
      if (uid !== ROOT) throw new Exit(1, 'Not running as root. Try "adb root" first.');
      throw new Exit(1, "remount of /system failed: Read-only file system\nremount failed");
    },
  },
  path: (path) => path,
  makeFolder(path, folderMode, uid, gid) {
    fs.mkdirSync(path, { recursive: true });
    fs.chownSync(path, uid, gid);
    fs.chmodSync(path, folderMode);
  },
  fsync(path) {
    for (const part of [path, dirname(path)]) {
      const descriptor = fs.openSync(part, "r");
      fs.fsyncSync(descriptor);
      fs.closeSync(descriptor);
    }
  },
  startAdbd(uid) {
    const env = { ...environment, ADBD_PORT: String(ADBD_PORT) };
    const child = spawn("/system/bin/adbd", { uid, gid: uid, env, cwd: "/", stdio: "ignore" });
    return whenListening(child, { host: "127.0.0.1", port: ADBD_PORT });
  },
  setTime: (ms) => void spawnSync("/system/bin/date", ["-u", `@${(ms / 1000).toFixed(3)}`]),
  power(action) {
    say(`init: ${action === "reboot" ? "Rebooting" : "Shutting down"}`);
    fs.writeFileSync("/proc/sys/kernel/printk", "4");
    busybox("umount", "-r", "/data");
    busybox(action === "reboot" ? "reboot" : "poweroff", "-f");
  },
  crash(fault) {
    fs.writeFileSync("/proc/sys/kernel/printk", "4");
    if (fault === "kernel-panic") {
      // The kernel then restarts at once, which ends a QEMU that runs with -no-reboot.
      fs.writeFileSync("/proc/sys/kernel/panic", "-1");
      fs.writeFileSync("/proc/sysrq-trigger", "c");
    }
    say("init: critical process 'servicemanager' exited 4 times before boot completed");
    busybox("poweroff", "-f");
  },
};

async function main(): Promise<void> {
  const system = new System(machine);
  await serveCommands(system, "/dev/standin/commands");
  while (!fs.existsSync("/dev/standin/hardware-ready")) await sleep(20);
  system.once("booted", () => say("init: processing action (sys.boot_completed=1)"));
  system.boot();
  createServer((client) => system.adb.accept(client)).listen(ADB_PORT, "0.0.0.0");
  attachConsole(system);
  if (!bliss) serveNativeBridge(system);
}

void main();
