import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { formatReport, parseReport } from "../../../schemas/errors.ts";
import { findProgram } from "../../../scripts/setup/find-program.ts";
import { LocalHost } from "../../../stacks/targets/local-host.ts";
import { startMirror } from "../../stand-in/mirror.ts";
import { droidkiln, scratchFolder, writeFiles } from "../../support/project.ts";

const head = { name: "shop", system: "android-x86-9" };

function project(files = {}) {
  const cwd = writeFiles(scratchFolder(), files);
  const run = (args: string[], env = {}) =>
    droidkiln(args, { cwd, env: { DROIDKILN_HOME: join(cwd, "home"), ...env } });
  return { cwd, run };
}

describe("the exit status", () => {
  it("is 0 for yes, 1 for no and 2 for an error, with --json too", async () => {
    const { run } = project({ "good.yaml": head, "bad.yaml": { ...head, coers: 2 } });
    expect(await run(["validate", "good.yaml", "android-9-qemu"])).toMatchObject({ status: 0 });
    expect(await run(["validate", "bad.yaml"])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^bad\.yaml:3:1: .*"cores"/),
    });
    const build = await run(["build", "bad.yaml", "--json"]);
    expect([build.status, JSON.parse(build.stdout).error.code]).toEqual([2, "SPEC_INVALID"]);
    expect(await run(["verify", "nothing"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("[IMAGE_NOT_FOUND]"),
    });
    expect(await run(["biuld"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Did you mean build?"),
    });
    expect(await run(["--help"])).toMatchObject({ status: 0 });
  });
});

describe("lock", () => {
  it("pins URLs, keeps its pins until --update, and a build refuses a stale one", async () => {
    const url = "https://files.example/a.txt";
    const spec = { ...head, files: [{ from: url, to: "/sdcard/" }] };
    const { cwd, run } = project({ "my shop.yaml": spec, "served/a.txt": "one" });
    const mirror = await startMirror({ "/": join(cwd, "served") });
    onTestFinished(() => mirror.close());
    const lock = async (...args: string[]) => {
      expect(
        await run([
          "lock",
          "my shop.yaml",
          "--mirror",
          `https://files.example/=${mirror.url}/`,
          ...args,
        ]),
      ).toMatchObject({ status: 0 });
      return JSON.parse(readFileSync(join(cwd, "my shop.lock.json"), "utf8")).downloads.at(-1);
    };
    const pin = (text: string) => ({
      url,
      size: text.length,
      sha256: createHash("sha256").update(text).digest("hex"),
    });

    expect(await lock()).toEqual(pin("one"));
    writeFiles(cwd, { "served/a.txt": "second" });
    expect(await lock()).toEqual(pin("one"));
    expect(await lock("--update")).toEqual(pin("second"));

    writeFiles(cwd, { "my shop.yaml": { ...spec, system: "bliss-16" } });
    expect((await run(["build", "my shop.yaml"])).stderr).toMatch(
      /is stale: it does not pin .*Bliss.*\nhint: Run `droidkiln lock 'my shop.yaml'`/,
    );
  });

  it("refuses a damaged lock and one of a newer format", async () => {
    const { run } = project({
      "a.yaml": head,
      "a.lock.json": "<<<<<<< HEAD",
      "b.yaml": head,
      "b.lock.json": '{ "version": 2 }',
    });
    expect((await run(["build", "a.yaml"])).stderr).toContain("[FILE_DAMAGED]");
    expect((await run(["build", "b.yaml"])).stderr).toContain("[FORMAT_TOO_NEW]");
  });
});

describe("import", () => {
  it("refuses what is no image, and keeps nothing of it", async () => {
    const { cwd, run } = project({ "text.tar.zst": "text", "plain/a": "", "linked/a": "" });
    symlinkSync(join(cwd, "plain/a"), join(cwd, "linked/system.iso"));
    for (const name of ["plain", "linked"])
      execFileSync("tar", ["--zstd", "-cf", `${name}.tar.zst`, "-C", name, "."], { cwd });
    expect((await run(["import", "text.tar.zst"])).stderr).toContain("[ARCHIVE_INVALID]");
    expect((await run(["import", "plain.tar.zst"])).stderr).toContain("holds no whole image");
    expect((await run(["import", "linked.tar.zst"])).stderr).toContain(
      "system.iso is neither a file nor a link inside",
    );
    expect(readdirSync(join(cwd, "home"), { recursive: true })).toEqual(["work"]);
  });
});

describe("build", () => {
  it.each([["--ssh="], ["--ssh-home=/srv"]])(
    "does not take %s to mean this machine",
    async (flag) => {
      const { status, stderr } = await project({}).run([
        "build",
        "android-9-qemu",
        "--preview",
        flag,
      ]);
      expect([status, stderr]).toEqual([2, expect.stringContaining("--ssh names no host")]);
    },
  );
});

describe("doctor", () => {
  it("names missing programs, and says when plain pulumi up lacks its language host", async () => {
    const { cwd, run } = project({ "bin/pulumi": "" });
    execFileSync("chmod", ["+x", "bin/pulumi"], { cwd });
    const { status, stdout } = await run(["doctor"], { PATH: join(cwd, "bin"), ANDROID_HOME: cwd });
    expect(status).toBe(1);
    expect(stdout).toMatch(/warning +adb +adb is neither on PATH/);
    expect(stdout).toMatch(/failed +programs +missing: qemu-system-x86_64/);
    expect(stdout).toMatch(
      /warning +language host +pulumi-language-nodejs is missing, so plain `pulumi up` cannot run/,
    );
  });

  it("names a dead lock and a cut state of the project's backend, and no live lock", async () => {
    const lock = (pid: number, host = hostname()) => JSON.stringify({ pid, hostname: host });
    const { cwd, run } = project({
      "Pulumi.yaml": { name: "p", backend: { url: "file://." } },
      ...Object.fromEntries(
        ["live", "dead", "far"].map((s) => [`.pulumi/stacks/p/${s}.json`, "{}"]),
      ),
      ".pulumi/history/p/cut/cut-1.checkpoint.json": "{}",
      ".pulumi/stacks/p/cut.json.bak": "{",
      ".pulumi/stacks/p/cut.json": "{",
    });
    symlinkSync(findProgram("sleep"), join(cwd, "pulumi"));
    const holder = spawn(join(cwd, "pulumi"), ["60"]);
    onTestFinished(() => void holder.kill());
    writeFiles(join(cwd, ".pulumi/locks/organization/p"), {
      "live/1.json": lock(holder.pid),
      "dead/1.json": lock(process.pid),
      "far/1.json": lock(holder.pid, "elsewhere"),
    });
    const { stdout } = await run(["doctor", "--json"], { PULUMI_BACKEND_URL: "", PATH: "" });
    const { detail, fix } = JSON.parse(stdout).find(({ name }) => name === "stacks");
    expect(detail.split("; ")).toEqual([
      "the state of p/cut is cut short",
      `p/dead is locked by process ${process.pid}, which has ended`,
      "p/far is locked by no process of this machine",
    ]);
    expect(fix).toContain("cut-1.checkpoint.json");
  });
});

describe("between processes", () => {
  it("an error keeps its code, message and hint", () => {
    fc.assert(
      fc.property(fc.array(fc.string(), { minLength: 1 }), fc.string(), (lines, hint) => {
        const report = { code: "SOME_CODE", message: lines.join("\n"), hint };
        expect(
          parseReport(`error: exit status 2: running "x":\nprogress\n${formatReport(report)}\n`),
        ).toMatchObject(report);
      }),
    );
  });

  it("a home of any name stays one word of a stage's command", () => {
    const bin = writeFiles(scratchFolder(), { node: '#!/bin/sh\nprintf %s "$3"\n' });
    execFileSync("chmod", ["+x", join(bin, "node")]);
    const host = new LocalHost();
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(..."a '\"\\$`;*~!\n#ä") }), (name) => {
        const { create } = host.commandLines(`/${name}`);
        expect(execFileSync("/bin/sh", ["-c", create], { env: { PATH: bin } }).toString()).toBe(
          `/${name}`,
        );
      }),
    );
  });
});
