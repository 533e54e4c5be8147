// `droidkiln build` and what is done with its image.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { sha256OfFile } from "../../schemas/hash.ts";
import { packagePath } from "../../schemas/package-root.ts";
import {
  baseSpec,
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  onRealAndroid,
  scratchFolder,
  sharedImage,
  writeFiles,
} from "../support/project.ts";

const home = process.env.DROIDKILN_HOME;
let shared: { image: string; location: string };

beforeAll(async () => {
  shared = await sharedImage();
});

/** A spec on top of the shared image's first boot, unless `changes` touch the machine. */
function specWith(changes: object) {
  return join(
    writeFiles(scratchFolder(), { "a.yaml": { extends: baseSpec, ...changes } }),
    "a.yaml",
  );
}

const build = (spec: string, ...args: string[]) =>
  droidkiln(["build", spec, "--boot-timeout", bootTimeout, ...args]);
const evidenceOf = (stderr: string) => /The logs are in (.*)\. \[/.exec(stderr)[1];
const imageNames = async () => (await droidkilnJson(["images"])).map(({ name }) => name);

describe("build", () => {
  it("runs no stage the second time, and prints plain lines", async () => {
    const { stdout, stderr } = await build(baseSpec);
    expect(stderr.trim().split("\n")).toEqual(
      Array(7).fill(expect.stringMatching(/^[a-z-]+ +cached$/)),
    );
    expect(stdout).toContain(`${shared.image} is built and verified`);
  });

  it("previews what a change would rerun", async () => {
    const spec = specWith({ timezone: "UTC" });
    const { stages } = await droidkilnJson(["build", spec, "--preview"]);
    expect(stages.filter(({ reason }) => reason).map(({ stage }) => stage)).toEqual([
      "customization",
      "snapshot",
      "verification",
    ]);
    expect(readdirSync(join(spec, ".."))).toEqual(["a.yaml"]);
  });

  it("fails at once, with QEMU's own words, when QEMU exits", async () => {
    const spec = specWith({ qemu: { flags: ["-device", "no-such-thing"] } });
    const { status, stderr } = await build(spec);
    expect(status).toBe(2);
    expect(stderr).toMatch(
      /first-boot +failed after[^]*error: QEMU \S+ exited with status 1[^]*'no-such-thing' is not a valid device[^]*\[ENGINE_EXITED\]\n$/,
    );
    const before = readdirSync(join(home, "stages"));
    expect(await droidkilnJson(["destroy", spec])).toEqual({ destroyed: true });
    expect(before.filter((name) => !existsSync(join(home, "stages", name)))).toContainEqual(
      expect.stringMatching(/^virtual-device/),
    );
    expect(existsSync(shared.location)).toBe(true);
  });

  it("keeps the serial log and a screenshot when a boot times out", async () => {
    const { status, stderr } = await droidkiln([
      "build",
      specWith({ qemu: { kernel: ["VIRT_WIFI=1"] } }),
      "--boot-timeout",
      "5s",
    ]);
    expect(status).toBe(1);
    expect(stderr).toContain("error: Android was not ready after 5.0 s: adb is offline");
    expect(readdirSync(evidenceOf(stderr))).toEqual(["engine.log", "screen.png", "serial.log"]);
  });

  it("leaves no QEMU behind when killed, goes on with no manual step, and makes no image of what fails verification", async () => {
    const spec = specWith({ name: "shrunk", run: ["wm size 640x480"] });
    const { pid, stderr: progress } = spawn(
      process.execPath,
      [packagePath("dist/droidkiln.js"), "build", spec],
      { detached: true },
    );
    let seen = "";
    while (!seen.includes("started QEMU")) seen += (await once(progress, "data")).join();
    const family = (parent: string): string[] =>
      readdirSync(`/proc/${parent}/task`)
        .flatMap((task) =>
          readFileSync(`/proc/${parent}/task/${task}/children`, "utf8").split(" ").filter(Boolean),
        )
        .flatMap((child) => [child, ...family(child)]);
    const members = family(String(pid));
    const qemu = members.find((member) =>
      readFileSync(`/proc/${member}/comm`, "utf8").startsWith("qemu"),
    );
    for (const member of [pid, ...members])
      if (member !== qemu) process.kill(Number(member), "SIGKILL");
    await vi.waitFor(() => expect(existsSync(`/proc/${qemu}/cwd`)).toBe(false), 10_000);

    const { status, stderr } = await build(spec);
    expect(stderr).toMatch(
      /so no image was made\.\n {2}screen: found 640x480 .*expected 1280x720[^]*\[VERIFICATION_FAILED\]/,
    );
    expect(status).toBe(1);
    expect(readdirSync(evidenceOf(stderr))).toEqual([
      "engine.log",
      "logcat.txt",
      "screen.png",
      "serial.log",
    ]);
    expect(await imageNames()).not.toContain("shrunk");
  });
});

describe("an image", () => {
  it("is verified again on request, as JSON and JUnit, and its devices never write to it", async () => {
    const checksums = () =>
      readdirSync(shared.location, { recursive: true, encoding: "utf8" }).map((name) => {
        const path = join(shared.location, name);
        // The RAM file is too large to read twice.
        return `${name} ${name.startsWith("warm") ? statSync(path).mtimeMs : sha256OfFile(path)}`;
      });
    const [before, out] = [checksums(), scratchFolder()];
    const result = await droidkilnJson([
      "verify",
      shared.image,
      "--out",
      out,
      "--boot-timeout",
      bootTimeout,
    ]);
    expect(result.passed).toBe(true);
    const statuses = Object.fromEntries(result.checks.map(({ name, status }) => [name, status]));
    expect(statuses).toMatchObject({ "warm-start": "passed", "cold-boot": "passed" });
    expect(JSON.parse(readFileSync(join(out, "verification.json"), "utf8"))).toEqual(result);
    const { testsuite } = new XMLParser().parse(readFileSync(join(out, "junit.xml"))).testsuites;
    expect(testsuite.testcase).toHaveLength(result.checks.length);
    expect(existsSync(join(out, "screenshot.png"))).toBe(true);
    expect(checksums()).toEqual(before);
  });

  it("is exported, and starts under another path and, if we are root, another user", async () => {
    const folder = mkdtempSync(join(tmpdir(), "other user, ö-"));
    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    chmodSync(folder, 0o755);
    if (user.uid) chownSync(folder, user.uid, user.gid);
    // That user may not be able to read the checkout.
    for (const name of ["dist", "images", "package.json"])
      cpSync(packagePath(name), join(folder, "package", name), { recursive: true });
    const asOther = async (...args: string[]) => {
      const env = { HOME: folder, DROIDKILN_HOME: join(folder, "home") };
      const { status, stdout, output } = await execute(
        process.execPath,
        ["package/dist/droidkiln.js", ...args, "--json"],
        { cwd: folder, env, ...user },
      );
      expect(status, output).toBe(0);
      return JSON.parse(stdout);
    };
    onTestFinished(() =>
      asOther("stop", "--all").finally(() => rmSync(folder, { recursive: true })),
    );

    const { file } = await droidkilnJson(["export", shared.image, folder]);
    expect((await droidkiln(["export", shared.image, folder])).stderr).toContain("[FILE_EXISTS]");
    expect(await asOther("import", file)).toMatchObject({ image: shared.image });
    expect((await asOther("prune")).removed).toEqual([]);
    await asOther(
      "start",
      onRealAndroid ? "android-9-qemu" : "stand-in",
      "--boot-timeout",
      bootTimeout,
    );
    expect(await asOther("devices")).toMatchObject([{ image: shared.image, state: "ready" }]);
    await asOther("stop");
    expect(await asOther("devices")).toEqual([]);
    expect((await asOther("prune", shared.image)).removed).toEqual([`images/${shared.image}`]);
  });
});
