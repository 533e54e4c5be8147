import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import type { Server } from "node:net";
import { basename, join } from "node:path";
import { Exit } from "../../android/commands/call.ts";
import { serveCommands } from "../../android/commands/server.ts";
import type { Machine } from "../../android/system/machine.ts";
import { System } from "../../android/system/system.ts";
import type { Avd } from "../emulator/avd.ts";
import type { Options } from "../emulator/options.ts";
import { emulatorFolder, emulatorHome, fatal, log } from "../emulator/host.ts";
import { publicAdbKey } from "./adb-key.ts";
import { Disk } from "./disks.ts";
import { Mounts } from "./mounts.ts";
import { Sandbox } from "./sandbox.ts";

/** Linux writes dirty pages back by itself after this long. */
const WRITEBACK_MS = 30_000;
const PROVISIONING_MS = 700;
const PROCESSES: Record<string, string> = { zygote: "301", zygote64: "300", system_server: "512" };

/** What a snapshot has of a guest, besides its files. */
interface Memory {
  bootId: string;
  system: ReturnType<System["memory"]>;
  mounts: Mounts["attached"];
}

export interface SavedGuest {
  /** A tar file of /data. */
  data: string;
  memory: Memory;
}

export interface Launch {
  avd: Avd;
  options: Options;
  faults: string[];
  power: Machine["power"];
  saved?: SavedGuest;
}

/** One boot of the system image, in a folder that is thrown away afterwards. */
export class Guest {
  readonly system: System;
  private readonly data: Disk;
  private readonly mounts: Mounts;
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly bootId: string;
  private server?: Server;

  constructor(
    folder: string,
    private readonly launch: Launch,
  ) {
    const { avd, options, faults, saved } = launch;
    this.bootId = saved?.memory.bootId ?? randomUUID();
    const hasData = !faults.includes("no-data-disk");
    const sandbox = new Sandbox(join(emulatorFolder, "lib64"), folder);
    const { root } = sandbox;
    const disk = (name: string) => new Disk(join(avd.folder, name), root, options.has("read-only"));
    fs.mkdirSync(root);
    new Disk(join(avd.systemFolder, "system.img"), root).load();
    this.data = hasData ? disk("userdata-qemu.img.qcow2") : new Disk("/dev/null", root, true);
    (saved ? new Disk(saved.data, root) : this.data).load();
    sandbox.prepare();
    this.mounts = new Mounts(
      root,
      options.has("writable-system") ? disk("system.img.qcow2") : undefined,
      hasData,
    );
    this.system = new System(this.machine(sandbox));
    this.describeHardware();
    for (const pid of Object.values(PROCESSES)) this.mounts.addNamespace(pid);
  }

  async boot(): Promise<void> {
    const { machine } = this.system;
    const started = Date.now();
    // goldfish's init.qemu-adb-keys.sh leaves a file that is already there alone.
    const keys = "/data/misc/adb/adb_keys";
    if (!fs.existsSync(machine.path(keys))) {
      fs.writeFileSync(machine.path(keys), `${publicAdbKey(emulatorHome)}\n`);
      fs.chmodSync(machine.path(keys), 0o644);
    }
    this.server = await serveCommands(this.system, machine.path("/dev/standin/commands"));
    this.timers.push(setInterval(() => this.sync(), WRITEBACK_MS));
    if (this.launch.saved) return this.wake(this.launch.saved.memory);
    this.system.once("booted", () => {
      this.timers.push(setTimeout(() => this.finishBoot(Date.now() - started), PROVISIONING_MS));
    });
    this.system.boot();
  }

  /** Writes /data to `file`, synced or not, and returns the rest. Shell processes are not kept. */
  save(file: string): Memory {
    this.data.copy("data", file);
    return { bootId: this.bootId, system: this.system.memory(), mounts: this.mounts.attached };
  }

  private wake({ system, mounts }: Memory): void {
    for (const [from, to] of mounts) this.mounts.attach(from, to);
    this.system.wake(system);
  }

  sync(): void {
    this.data.save("data");
    this.mounts.sync();
  }

  async halt(): Promise<void> {
    for (const timer of this.timers) clearTimeout(timer);
    this.server?.close();
    await this.system.halt();
  }

  private finishBoot(ms: number): void {
    const { avd, options } = this.launch;
    const { settings, screens, properties } = this.system;
    // goldfish's ProvisionActivity, which overwrites whatever was set before it ran.
    if (settings.get("global", "device_provisioned") !== "1") {
      settings.put("secure", "lockscreen.disabled", "1");
      settings.put("global", "stay_on_while_plugged_in", "1");
      settings.put("system", "accelerometer_rotation", "1");
      settings.put("global", "device_provisioned", "1");
      screens.change({ keyguard: false });
    }
    // The modem announces -timezone, or else the host's zone, and Android follows it unless told not to.
    const zone = options.get("timezone") ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
    if (settings.get("global", "auto_time_zone") !== "0" && this.system.hasTimeZone(zone)) {
      properties.set("persist.sys.timezone", zone);
    }
    // QemuMiscPipe.cpp, at every boot.
    log("INFO", `Boot completed in ${ms} ms`);
    fs.writeFileSync(join(avd.folder, "bootcompleted.ini"), "");
    // It does the rest by running adb.
    if (basename(options.get("adb-path") ?? "adb") !== "adb") return;
    settings.put("system", "screen_off_timeout", "2147483647");
    const locale = options.get("change-locale");
    if (locale && this.system.debuggable) {
      properties.set("persist.sys.locale", locale);
      properties.set("ctl.restart", "zygote");
    }
  }

  private describeHardware(): void {
    const { hardware } = this.launch.avd;
    const cores = Array.from(
      { length: Number(hardware["hw.cpu.ncore"]) },
      (_, n) => `processor\t: ${n}\n\n`,
    );
    const files = {
      cpuinfo: cores.join(""),
      meminfo: `MemTotal:       ${Number(hardware["hw.ramSize"]) * 1024} kB\n`,
      "sys/kernel/random/boot_id": `${this.bootId}\n`,
    };
    const proc = this.system.machine.path("/proc");
    fs.mkdirSync(join(proc, "sys/kernel/random"), { recursive: true });
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(proc, name), text);
  }

  private machine(sandbox: Sandbox): Machine {
    const { avd, options, faults, power } = this.launch;
    const path = (guestPath: string) => join(sandbox.root, join("/", guestPath));
    const passed = options.all("prop").filter((property) => property.startsWith("qemu."));
    return {
      display: avd.display,
      faults,
      earlyProperties: {
        "ro.hardware": "ranchu",
        "ro.kernel.qemu": "1",
        "ro.boot.qemu.avd_name": avd.name,
        "qemu.sf.lcd_density": avd.hardware["hw.lcd.density"] ?? "",
        "qemu.hw.mainkeys": avd.isOn("hw.mainKeys") ? "1" : "0",
        ...Object.fromEntries(passed.map((property) => property.split(/=(.*)/s))),
      },
      settings: { global: { device_provisioned: "0" } },
      commands: {
        mount: this.mounts.mount,
        remount: this.mounts.remount,
        sync: () => this.sync(),
        pidof({ args, print }) {
          const found = args.rest.flatMap((name) => PROCESSES[name] ?? []);
          if (found.length === 0) throw new Exit(1);
          print(found.join(" "));
        },
      },
      path,
      makeFolder: (folder) => void fs.mkdirSync(path(folder), { recursive: true }),
      fsync: (file) => this.data.append(file),
      startAdbd: (uid) => sandbox.startAdbd(uid),
      power,
      crash: (fault) =>
        fatal(
          fault === "kernel-panic"
            ? "Kernel panic - not syncing: Attempted to kill init!"
            : "Could not initialize the emulated framebuffer",
          "FATAL",
        ),
    };
  }
}
