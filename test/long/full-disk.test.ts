// A real disk that fills, at each step of one build and of its image's life. The tests run in order.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { MIB } from "../../schemas/sizes.ts";
import { droidkilnUntil, expectFullDisk } from "../support/full-disk.ts";
import { canMount, privateMounts, type Disk, type PrivateMounts } from "../support/mounts.ts";
import { baseSpec, scratchFolder, writeFiles } from "../support/project.ts";
import { startSshd } from "../support/sshd.ts";
import { warmEmulatorImage } from "../support/warm.ts";
import { beginFile, serve } from "../unit/downloads/support.ts";

const cwd = writeFiles(scratchFolder(), { "a.yaml": { extends: baseSpec, name: "a" } });
const [home, elsewhere] = [join(cwd, "home"), join(cwd, "elsewhere")];
const build = ["build", "a.yaml", "--boot-timeout=30m"];

describe.skipIf(!canMount)("a full disk (needs root to mount)", () => {
  let mounts: PrivateMounts;
  let disk: Disk, stateDisk: Disk, otherDisk: Disk;
  const namesIn = (...path: string[]) => readdirSync(mounts.outside(join(...path)));

  function droidkiln(args: string[], cue?: RegExp, act?: () => Promise<void>) {
    const env = { DROIDKILN_HOME: home };
    return droidkilnUntil(args, { within: mounts.enter(cwd), env, cue, act });
  }

  async function succeeds(...args: string[]) {
    const { status, output } = await droidkiln(args);
    expect(status, output).toBe(0);
    return output;
  }

  const word = (text?: string) =>
    succeeds("shell", text ? `echo ${text} > /data/local/tmp/word` : "cat /data/local/tmp/word");

  const isRefused = async (...command: Parameters<typeof droidkiln>) =>
    expectFullDisk(await droidkiln(...command));

  beforeAll(async () => {
    mounts = await privateMounts();
    disk = await mounts.disk(home);
    stateDisk = await mounts.disk(join(home, "pulumi"));
    otherDisk = await mounts.disk(elsewhere);
    writeFiles(mounts.outside(home), { note: "An empty tmpfs cannot be made full." });
  });
  afterEach(() => Promise.all([disk, stateDisk, otherDisk].map((one) => one.empty())));
  afterAll(async () => {
    await droidkiln(["stop", "--all"]);
    mounts.close();
  });

  it("stops a first build before it has begun", async () => {
    await disk.leave(0);
    await isRefused(build);
    await disk.empty();
    await stateDisk.leave(0);
    expect(await isRefused(build)).toContain("Pulumi's state needs");
  });

  it("stops a download, which goes on from there", async () => {
    await disk.leave(30 * MIB);
    expect(await isRefused(build)).toContain("Downloading needs");

    const iso = readFileSync(join(process.env.STAND_IN_DIR, "android-x86.iso"));
    const { url, requests } = await serve(async (request, response, count) => {
      const body = beginFile(request, response, iso);
      if (count > 1) return response.end(body);
      await new Promise((sent) => response.write(body.subarray(0, 20 * MIB), sent));
      await disk.leave(MIB);
      response.end(body.subarray(20 * MIB));
    });
    const mirror = `--mirror=https://stand-in.invalid/android-x86.iso=${url}/iso`;
    await disk.empty();
    await isRefused([...build, mirror]);
    await disk.leave(500 * MIB);
    expect(await isRefused([...build, mirror])).toContain("A boot needs 1 GiB");
    expect(requests.map(({ headers }) => headers.range)).toEqual([
      undefined,
      expect.stringMatching(/^bytes=\d{8}-$/),
    ]);
  });

  it("stops a first boot, whose guest QEMU would only pause", async () => {
    await isRefused(build, /first-boot +started QEMU/, () => disk.leave(3 * MIB));
    expect(namesIn(home, "work")).toEqual([]);
  });

  it("stops Pulumi, which cannot save its state", async () => {
    const output = await isRefused(build, /first-boot +stopping/, () => stateDisk.leave(0));
    expect(output).toContain(`The disk that holds ${join(home, "pulumi")} is full.`);
  });

  it("stops the capture, and then verification, and keeps the stages before", async () => {
    const output = await isRefused(build, /snapshot +started QEMU/, () => disk.leave(50 * MIB));
    expect(output).toMatch(/^virtual-device +cached/m);
    await disk.empty();
    expect(await isRefused(build, /verification +started QEMU/, () => disk.leave(0))).toMatch(
      /^first-boot +cached/m,
    );
    expect(await succeeds("images")).toContain("There is no image yet");
  });

  it("is no obstacle once there is room", async () => {
    expect(await succeeds(...build)).toMatch(/^snapshot +cached[^]*is built and verified/m);
  });

  it("stops an export, and leaves the file that it was to replace", async () => {
    const file = join(elsewhere, "a.tar.zst");
    writeFiles(mounts.outside(elsewhere), { "a.tar.zst": "the old one" });
    await otherDisk.leave(MIB);
    expect(await isRefused(["export", "a", file, "--force"])).toContain("export to another disk");
    expect(namesIn(elsewhere)).toEqual(["a.tar.zst"]);
    expect(readFileSync(mounts.outside(file), "utf8")).toBe("the old one");
    await otherDisk.empty();
    await succeeds("export", "a", file, "--force");
  });

  it("can be pruned, though it has no block left for a new folder", async () => {
    const [file, ext4] = [join(cwd, "ext4.img"), join(cwd, "ext4")];
    const fill = `mke2fs -qt ext4 -m 0 "$0" 16M && mount --mkdir -o loop "$0" "$1" && cd "$1" &&
      mkdir -p locks work stages/old && { cat /dev/zero > stages/old/disk; sync
      while mkdir stages/old/$((n += 1)); do :; done; }`;
    await mounts.run("sh", "-c", fill, file, ext4);
    const prune = [process.execPath, packagePath("dist/droidkiln.cjs"), "prune"];
    await mounts.run("env", `DROIDKILN_HOME=${ext4}`, ...prune);
    expect(namesIn(ext4, "stages")).toEqual([]);
  });

  it("stops an import", async () => {
    await disk.leave(0);
    await succeeds("prune", "--all");
    await disk.leave(30 * MIB);
    const file = join(elsewhere, "a.tar.zst");
    await isRefused(["import", file]);
    expect(namesIn(home, "work")).toEqual([]);
    await disk.empty();
    await succeeds("import", file);
  });

  it("stops a checkpoint, a suspension and a resumption, and harms neither the device nor the last checkpoint", async () => {
    await succeeds("start", "a", "--persistent");
    await word("first");
    await succeeds("checkpoint", "one");
    await word("second");
    await disk.leave(20 * MIB);
    await isRefused(["checkpoint", "one"]);
    await isRefused(["suspend"]);
    expect(await word()).toContain("second");
    await disk.empty();
    await succeeds("suspend");
    await disk.leave(0);
    await isRefused(["resume"]);
    await disk.empty();
    await succeeds("resume");
    await succeeds("checkpoint", "two");
    await succeeds("rollback", "one");
    expect(await word()).toContain("first");
  });

  it("holds up a guest that writes, which goes on once there is room", async () => {
    await disk.leave(MIB);
    const write = succeeds("shell", "head -c 30000000 /dev/zero > /data/local/tmp/big && sync");
    await expect.poll(() => disk.free(), { timeout: 60_000 }).toBeLessThan(65_536);
    await disk.empty();
    await write;
    expect(await succeeds("shell", "wc -c < /data/local/tmp/big")).toContain("30000000");
  });

  it("keeps an emulator from starting, saving and resuming, and it loses nothing", async () => {
    await succeeds("stop", "--all", "--remove");
    vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
    const start = ["start", await warmEmulatorImage(), "--persistent", "--name=emulator"];
    const needsRoom = async (bytes: number, ...args: string[]) => {
      await disk.leave(bytes);
      await isRefused(args);
      await disk.empty();
    };
    await needsRoom(MIB, ...start);
    await needsRoom(1024 * MIB, ...start);
    await succeeds(...start);
    await word("first");
    await succeeds("checkpoint", "one");
    await word("second");
    await succeeds("shell", "setprop debug.note in-memory");
    await needsRoom(0, "checkpoint", "one");
    await succeeds("suspend");
    await needsRoom(0, "resume");
    await succeeds("resume");
    expect(await succeeds("shell", "getprop debug.note")).toContain("in-memory");
    await succeeds("stop");
    await needsRoom(0, ...start);
    await needsRoom(1024 * MIB, ...start);
    await succeeds(...start);
    expect(await word()).toContain("second");
    await needsRoom(0, "rollback", "one");
    await succeeds("rollback", "one");
    expect(await word()).toContain("first");
  });

  it("names an SSH host, keeps no part of an upload there, and goes on once there is room", async () => {
    const sshd = await startSshd(mounts.enter());
    onTestFinished(() => sshd.stop());
    const far = join(elsewhere, "home");
    const system = { iso: join(process.env.STAND_IN_DIR, "android-x86.iso") };
    writeFiles(cwd, { "far.yaml": { name: "far", system, memory: "1G", cores: 1, warm: false } });
    const args = ["build", "far.yaml", ...sshd.flags(far)];
    const hint = "Free some space on 127.0.0.1, or name a folder on a larger disk there";
    writeFiles(mounts.outside(elsewhere), { note: "An empty tmpfs cannot be made full." });
    await otherDisk.leave(MIB);
    expectFullDisk(await droidkiln(args), hint);
    expect(namesIn(far, "runtime")).toEqual([]);
    await otherDisk.leave(60 * MIB);
    expectFullDisk(await droidkiln(args), hint);
    expect(await otherDisk.free()).toBeGreaterThan(20 * MIB);
    await otherDisk.empty();
    expectFullDisk(
      await droidkiln(args, /first-boot +started QEMU/, () => otherDisk.leave(0)),
      hint,
    );
    await otherDisk.empty();
    await mounts.run("find", join(far, "uploads"), "-exec", "touch", "-d", "2 days ago", "{}", "+");
    expect(await succeeds(...args)).toMatch(/^android-sdk +cached[^]*is built and verified/m);
    expect(namesIn(far, "uploads")).toEqual([]);
  });
});
