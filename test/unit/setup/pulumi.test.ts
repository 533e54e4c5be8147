import { createHash } from "node:crypto";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { run } from "../../../runtime/host/run.ts";
import { pulumiVersion } from "../../../scripts/setup/pulumi-install.ts";
import * as setup from "../../../scripts/setup/pulumi.ts";
import { startMirror } from "../../stand-in/mirror.ts";
import { pulumiFolders } from "../../stand-in/pulumi/plugins.ts";
import { bareMachine } from "./machine.ts";

const archive = `pulumi-v${pulumiVersion}-linux-${process.arch}.tar.gz`;
const places = {
  github: `/github/pulumi/pulumi/releases/download/v${pulumiVersion}`,
  fallback: "/get/releases/sdk",
  nowhere: "/unused",
};
const quiet = () => {};

/** A bare machine that can reach a release laid out like Pulumi's, in one of its places. */
async function machineWithRelease(place: keyof typeof places, checksum?: string) {
  const machine = await bareMachine();
  const { path, addScript } = machine;
  await addScript("release/pulumi/pulumi", "echo released");
  await addScript("release/pulumi/pulumi-language-nodejs");
  await run("tar", ["-czf", archive, "pulumi"], { cwd: path("release") });
  const bytes = await readFile(path(`release/${archive}`));
  const sha256 = checksum ?? createHash("sha256").update(bytes).digest("hex");
  await writeFile(
    path(`release/pulumi-${pulumiVersion}-checksums.txt`),
    `${"1".repeat(64)}  pulumi-v${pulumiVersion}-windows-x64.zip\n${sha256}  ${archive}\n`,
  );
  const mirror = await startMirror({ [places[place]]: path("release") });
  onTestFinished(() => mirror.close());
  vi.stubEnv(
    "DROIDKILN_MIRROR",
    `https://github.com/=${mirror.url}/github/ https://get.pulumi.com/=${mirror.url}/get/`,
  );
  return { ...machine, requests: mirror.requests };
}

test("the version that is installed is the SDK's", async () => {
  const { default: sdk } = await import("@pulumi/pulumi/package.json");
  expect(pulumiVersion).toBe(sdk.version);
});

test("a Pulumi on PATH is used as it is", async () => {
  const { path, addScript, requests } = await machineWithRelease("github");
  await addScript("bin/pulumi");
  expect(await setup.ensurePulumi(quiet)).toEqual({ binDir: path("bin") });
  expect(requests).toEqual([]);
});

test.each(["github", "fallback"] as const)("two callers share one download from %s", async (at) => {
  const { path, requests } = await machineWithRelease(at);
  expect(setup.findPulumi()).toBeUndefined();
  const [one, other] = await Promise.all([setup.ensurePulumi(quiet), setup.ensurePulumi(quiet)]);
  expect([other, setup.findPulumi()]).toEqual([one, one]);
  expect(one.binDir).toContain(path("cache/droidkiln/"));
  expect(await run(join(one.binDir, "pulumi"), [])).toBe("released\n");
  expect(setup.hasLanguageHost(one)).toBe(true);
  expect(requests.filter((request) => request.endsWith(archive))).toHaveLength(1);
});

test("a release with the wrong checksum is not installed", async () => {
  await machineWithRelease("github", "0".repeat(64));
  await expect(setup.ensurePulumi(quiet)).rejects.toMatchObject({ code: "CHECKSUM_MISMATCH" });
  expect(setup.findPulumi()).toBeUndefined();
});

test("with no download and no working Go, the error says what to install", async () => {
  const { addScript } = await machineWithRelease("nowhere");
  const error = { code: "PULUMI_UNAVAILABLE", hint: expect.stringContaining("install Go") };
  await expect(setup.ensurePulumi(quiet)).rejects.toMatchObject(error);
  await addScript("bin/go", "echo too old >&2; exit 2");
  const message = expect.stringContaining("too old");
  await expect(setup.ensurePulumi(quiet)).rejects.toMatchObject({ ...error, message });
});

test("the language host is found beside the file that a linked pulumi points to", async () => {
  const { path, addScript } = await bareMachine();
  await addScript("opt/pulumi");
  await symlink(path("opt/pulumi"), path("bin/pulumi"));
  expect(setup.hasLanguageHost({ binDir: path("bin") })).toBe(false);
  await addScript("opt/pulumi-language-nodejs");
  expect(setup.hasLanguageHost({ binDir: path("bin") })).toBe(true);
});

test("the command plugin counts only in the SDK's version, and fully installed", async () => {
  const { path, addScript } = await bareMachine();
  const plugins = "pulumi-home/plugins";
  await addScript(`${plugins}/resource-command-v1.0.0/pulumi-resource-command`);
  expect(setup.hasCommandPlugin()).toBe(false);
  await addScript(`${plugins}/resource-command-v1.2.1/pulumi-resource-command`);
  expect(setup.hasCommandPlugin()).toBe(true);
  await mkdir(path(`${plugins}/resource-command-v1.2.1.partial`));
  expect(setup.hasCommandPlugin()).toBe(false);
});

test("a command plugin that cannot be downloaded is an error that says how to supply it", async () => {
  const { path, addScript } = await bareMachine();
  await addScript("bin/pulumi", 'echo "error: offline for $*" >&2; exit 255');
  await expect(setup.ensureCommandPlugin({ binDir: path("bin") }, quiet)).rejects.toMatchObject({
    code: "PLUGIN_UNAVAILABLE",
    message: expect.stringContaining("offline for plugin install resource command 1.2.1"),
    hint: expect.stringContaining("--file pulumi-resource-command-v1.2.1-linux-"),
  });
});

test("DROIDKILN_OFFICIAL_PLUGINS makes a stand-in plugin an error", async () => {
  const { path, addScript } = await bareMachine();
  vi.stubEnv("DROIDKILN_OFFICIAL_PLUGINS", "1");
  await addScript("bin/pulumi", "exit 1");
  await expect(pulumiFolders(quiet)).rejects.toThrow(/command plugin could not be downloaded/);
  await addScript("bin/pulumi-resource-command");
  await expect(pulumiFolders(quiet)).rejects.toThrow(/pulumi-language-nodejs would be a stand-in/);
  await addScript("bin/pulumi-language-nodejs");
  expect(await pulumiFolders(quiet)).toEqual([path("bin")]);
  await addScript("stand-in/plugins/old/pulumi-resource-command");
  vi.stubEnv("PATH", `${path("stand-in/plugins/old")}:${path("bin")}`);
  await expect(pulumiFolders(quiet)).rejects.toThrow(/pulumi-resource-command would be a stand-in/);
});
