import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type Command, Exit, notImitated } from "../../android/commands/call.ts";
import { ROOT } from "../../android/system/machine.ts";
import type { Disk } from "./disks.ts";

const TABLE = [
  "/dev/block/dm-0 / ext4 ro,seclabel,relatime 0 0",
  "tmpfs /dev tmpfs rw,seclabel,nosuid,relatime,mode=755 0 0",
];
/** All of /system that a remount makes writable here. */
const OVERLAID = "system/etc";

/** Without privileges nothing can be mounted: modes stand in for read-only, and links for mounts. */
export class Mounts {
  private readonly table: string[];
  private readonly verityWasOff: boolean;
  private remounted = false;
  /** Each one's source and target. A tmpfs has no source, and comes back empty from a snapshot. */
  readonly attached: [from: string | null, to: string][] = [];

  /** `overlay` is the system's writable disk, which only -writable-system attaches. */
  constructor(
    private readonly root: string,
    private readonly overlay: Disk | undefined,
    hasData: boolean,
  ) {
    const data = hasData ? "/dev/block/dm-5 /data ext4" : "tmpfs /data tmpfs";
    this.table = [...TABLE, `${data} rw,seclabel,nosuid,nodev,noatime 0 0`];
    this.verityWasOff = overlay?.isEmpty === false;
    overlay?.load();
    this.writeTable();
    execFileSync("chmod", ["-R", "a-w", join(root, "system"), join(root, "apex")]);
    fs.chmodSync(root, 0o555);
  }

  /** init's mount_namespace.cpp: a mount reaches other namespaces, unless it is below /apex. */
  addNamespace(pid: string): void {
    const view = join(this.root, "proc", pid, "root");
    fs.mkdirSync(view, { recursive: true });
    fs.symlinkSync("../../../system", join(view, "system"));
    execFileSync("cp", ["-r", "--no-preserve=mode", join(this.root, "apex"), view]);
  }

  sync(): void {
    if (this.remounted) this.overlay?.save(OVERLAID);
  }

  /** fs_mgr_remount.cpp: the first call only turns verity off, which takes a reboot. */
  readonly remount: Command = ({ uid, print }) => {
    if (uid !== ROOT) throw new Exit(2, 'Not running as root. Try "adb root" first.');
    if (!this.overlay) throw new Exit(1, "Device must be bootloader unlocked\nremount failed");
    if (!this.verityWasOff) {
      this.overlay.save(OVERLAID);
      return print(
        "Successfully disabled verity",
        "Now reboot your device for settings to take effect",
      );
    }
    execFileSync("chmod", ["-R", "u+w", join(this.root, OVERLAID)]);
    this.remounted = true;
    print("Remount succeeded");
  };

  readonly mount: Command = ({ args, uid, cwd, print }) => {
    const options = args.options(["--bind"], ["-t", "-o"], (o) => notImitated(`mount ${o}`));
    if (options.size === 0 && args.rest.length === 0) {
      return print(
        ...this.table.map((line) => line.replace(/ (\S+) (\S+) (\S+) 0 0/, " on $1 type $2 ($3)")),
      );
    }
    if (uid !== ROOT) throw new Exit(1, "mount: Operation not permitted");
    if (options.get("-o")?.includes("remount")) throw new Exit(1, "'/dev/block/dm-0' is read-only");
    const tmpfs = options.get("-t") === "tmpfs";
    if (!tmpfs && !options.has("--bind") && options.get("-o") !== "bind") {
      throw notImitated("any mount but tmpfs and bind");
    }
    const [from = "", to = ""] = args.rest.map((path) => resolve(cwd, path));
    this.attach(tmpfs ? null : from, to);
  };

  attach(from: string | null, to: string): void {
    const source = from
      ? join(this.root, from)
      : fs.mkdtempSync(join(this.root, "dev/standin/tmpfs-"));
    if (!fs.existsSync(source) || !fs.existsSync(join(this.root, to))) {
      throw new Exit(1, `mount: '${from ?? "tmpfs"}'->'${to}': No such file or directory`);
    }
    if (!/^(\/proc\/\d+\/root)?\/(system|apex)\/./.test(to))
      throw notImitated("a mount outside /system and /apex");
    this.cover(join(this.root, to), source);
    this.table.push(`${from ?? "tmpfs"} ${to} ${from ? "none" : "tmpfs"} rw,relatime 0 0`);
    this.attached.push([from, to]);
    this.writeTable();
  }

  private cover(target: string, source: string): void {
    const parent = fs.realpathSync(dirname(target));
    const { mode } = fs.statSync(parent);
    fs.chmodSync(parent, 0o755);
    fs.renameSync(target, join(parent, `.covered-${this.table.length}`));
    fs.symlinkSync(relative(parent, fs.realpathSync(source)), target);
    fs.chmodSync(parent, mode);
  }

  private writeTable(): void {
    fs.writeFileSync(join(this.root, "proc/mounts"), `${this.table.join("\n")}\n`);
  }
}
