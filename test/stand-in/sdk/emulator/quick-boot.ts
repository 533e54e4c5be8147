import * as fs from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Guest, SavedGuest } from "../guest/guest.ts";
import type { Avd } from "./avd.ts";
import { fatal, log, major, readIni } from "./host.ts";
import type { Options } from "./options.ts";

const NAME = "default_boot";
const SHORTEST_SESSION_MS = 1500;

/**
 * Follows snapshot/Quickboot.cpp, Snapshot.cpp and drive-share.cpp, without QuickbootFileBacked.
 * ram.bin is a tar file of /data as the guest saw it, and textures.bin has the rest of its memory.
 */
export class QuickBoot {
  private readonly folder: string;
  private sessionStart = Date.now();

  constructor(
    private readonly avd: Avd,
    private readonly options: Options,
  ) {
    this.folder = join(avd.folder, "snapshots", NAME);
    this.shareDrives();
  }

  /** What to start from, or nothing for a cold boot. */
  load(): SavedGuest | undefined {
    const { options, folder } = this;
    if (options.has("no-snapshot") || options.has("no-snapshot-load")) return undefined;
    log("INFO", `Loading snapshot '${NAME}'...`);
    try {
      this.checkValid();
      const memory = JSON.parse(fs.readFileSync(join(folder, "textures.bin"), "utf8"));
      return { data: fs.realpathSync(join(folder, "ram.bin")), memory };
    } catch (error) {
      log("WARNING", `Failed to load snapshot '${NAME}'`);
      if (!options.has("force-snapshot-load")) return undefined;
      const next = "Emulator will delete existing snapshot and exit.";
      log("WARNING", `Failed to load snapshot, because '${(error as Error).message}'; ${next}`);
      this.invalidate();
      return process.exit(0);
    }
  }

  loaded(): void {
    this.sessionStart = Date.now();
    log("INFO", `Successfully loaded snapshot '${NAME}'`);
    fs.writeFileSync(join(this.avd.folder, "snapshot.trace"), "load_succeeded\n");
  }

  /** On any exit but the guest's own power-off. */
  save(guest: Guest | undefined): void {
    const { avd, options, folder } = this;
    if (["no-snapshot", "no-snapshot-save", "read-only"].some((name) => options.has(name))) return;
    const uptime = Date.now() - this.sessionStart;
    if (guest?.system.properties.get("sys.boot_completed") !== "1")
      return log("WARNING", "Not saving state: emulator hasn't finished booting.");
    if (avd.hardware["hw.gpu.mode"] === "guest") {
      const cause = "renderer type 'Guest Mode' doesn't support snapshotting";
      return log("WARNING", `Not saving snapshot (${cause}).`);
    }
    if (uptime <= SHORTEST_SESSION_MS)
      return log("WARNING", `Not saving state: emulator ran for just ${uptime} ms (<1500 ms)`);
    fs.mkdirSync(folder, { recursive: true });
    // In place, as the real one updates them, so a file that is shared by a link would be spoilt.
    const memory = guest.save(join(folder, "ram.bin"));
    fs.writeFileSync(join(folder, "textures.bin"), JSON.stringify(memory));
    fs.copyFileSync(join(avd.folder, "hardware-qemu.ini"), join(folder, "hardware.ini"));
    fs.writeFileSync(join(folder, "snapshot.pb"), String(major));
  }

  /** hw/acpi/core.c asks for this when the guest powers off. */
  invalidate(): void {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private checkValid(): void {
    const { avd, folder } = this;
    if (fs.readFileSync(join(folder, "snapshot.pb"), "utf8") !== String(major))
      throw new Error("incompatible snapshot version");
    // The AVD's own file, which a -read-only emulator does not write.
    const actual = readIni(join(avd.folder, "hardware-qemu.ini"));
    if (!isDeepStrictEqual(readIni(join(folder, "hardware.ini")), actual))
      throw new Error("different AVD configuration");
  }

  /** The first -read-only emulator opens the shared overlay for writing, and asserts that it can. */
  private shareDrives(): void {
    const note = join(this.avd.folder, "read-snapshot.txt");
    if (!this.options.has("read-only")) return fs.writeFileSync(note, "");
    if (fs.existsSync(note) && fs.readFileSync(note, "utf8") === NAME) return;
    try {
      const [overlay, now] = [join(this.avd.folder, "userdata-qemu.img.qcow2"), new Date()];
      if (fs.existsSync(overlay)) fs.utimesSync(overlay, now, now);
    } catch {
      fatal("drive_init: Assertion `blk' failed.", "FATAL");
    }
    fs.writeFileSync(note, NAME);
  }
}
