// Plain `pulumi up` on the repository's own program, with Pulumi's real engine, real QEMU and real
// adbd. The tests tell one story, in order.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../schemas/package-root.ts";
import { readStored } from "../../schemas/stored.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { startMirror } from "../stand-in/mirror.ts";
import {
  baseSpec,
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  onRealAndroid,
  scratchFolder,
  writeFiles,
} from "../support/project.ts";
import { makeArmBridge, makeCertificate } from "../support/samples.ts";

const cwd = scratchFolder();
const home = join(cwd, "home");
const options = { cwd, env: { DROIDKILN_HOME: home } };
const hostile = `it's "$(reboot)"; \\ ü\nsecond line`;

/** Real Android takes no unsigned APK and no made-up ARM bridge. */
const apps = onRealAndroid
  ? { apps: ["https://f-droid.org/F-Droid.apk"] }
  : {
      apps: ["shop.apk", { splits: ["base.apk", "https://apps.example/de.apk"], grant: true }],
      armBridge: "houdini.sfs",
    };

const spec = {
  extends: baseSpec,
  name: "shop",
  device: "Small Phone",
  locale: "de-DE",
  timezone: "Europe/Berlin",
  ...apps,
  files: [
    { from: "media", to: "/sdcard/My Media" },
    { from: "ca.pem", to: "/data/local/it's" },
  ],
  network: { proxy: "proxy.example:3128", certificates: ["ca.pem"] },
  settings: { global: { greeting: hostile } },
};

async function pulumi(...args: string[]) {
  const { status, output } = await execute(
    "pulumi",
    [...args, "--non-interactive", "--color=never"],
    options,
  );
  expect(status, output).toBe(0);
  return output;
}

/** Returns why each stage ran, and how many commands Pulumi created, updated or replaced. */
async function up(stack = "dev", verb = ["up", "--yes", "--skip-preview"]) {
  const output = await pulumi(...verb, "--stack", stack);
  expect(output).not.toContain("Undefined value");
  const reasons = [...output.matchAll(/\(image-([a-z-]+)\):\n\s+will run: (.*)/g)];
  const commands = new Set(output.match(/(?<=^ *[+~-]*[+~][+~-]* +command:local:Command )\S+/gm))
    .size;
  return {
    reasons: Object.fromEntries(reasons.map(([, stage, reason]) => [stage, reason])),
    commands,
  };
}

async function image() {
  const { location, imageId } = JSON.parse(
    await pulumi("stack", "output", "--json", "--stack", "dev").then(
      (text) => /\{[^]*\}/.exec(text)[0],
    ),
  );
  return { location, imageId, manifest: readStored("manifest", join(location, "manifest.json")) };
}

const stageFolder = (kind: string) =>
  join(
    home,
    "stages",
    readdirSync(join(home, "stages")).find((name) => name.startsWith(kind)),
  );

let mirror: Awaited<ReturnType<typeof startMirror>>;

beforeAll(async () => {
  const project = parse(readFileSync(packagePath("Pulumi.yaml"), "utf8"));
  writeFiles(cwd, {
    // The repository's project, in another folder, so that its stack configs stay as they are.
    "Pulumi.yaml": { ...project, main: packagePath(project.main) },
    "images/shop.yaml": spec,
    "images/shop.apk": makeApk({ package: "com.example.shop", versionCode: 7, padding: 3_000_000 }),
    "images/base.apk": makeApk({ package: "com.example.split" }),
    "served/de.apk": makeApk({ package: "com.example.split", split: "config.de" }),
    "images/media/a.txt": "a",
    "images/media/sub/b ü.txt": "",
    "images/ca.pem": makeCertificate("/CN=Example Root"),
    "images/houdini.sfs": makeArmBridge(),
  });
  mirror = await startMirror({ "/": join(cwd, "served") });
  const config = {
    "droidkiln:spec": "images/shop.yaml",
    "droidkiln:bootTimeout": bootTimeout,
    "droidkiln:mirrors": [`https://apps.example/=${mirror.url}/`],
  };
  for (const stack of ["dev", "other"]) {
    writeFiles(cwd, { [`stacks/Pulumi.${stack}.yaml`]: { config } });
    await pulumi("stack", "init", stack);
  }
});

afterAll(async () => {
  await droidkiln(["stop", "--all"], options);
  await mirror.close();
});

it("previews every stage and touches nothing", async () => {
  const { reasons, commands } = await up("dev", ["preview"]);
  expect(Object.values(reasons)).toEqual(Array(7).fill("it has not been built yet"));
  expect(commands).toBe(7);
  expect([home, join(cwd, "images/shop.lock.json")].filter(existsSync)).toEqual([]);
});

it("makes a lock and builds a verified image", async () => {
  expect((await up()).commands).toBe(7);
  expect(readStored("lock", join(cwd, "images/shop.lock.json")).downloads).toHaveLength(2);
  const { manifest } = await image();
  const passed = manifest.verification.checks.filter(({ status }) => status === "passed");
  expect(passed.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "boot",
      "warm-start",
      "version",
      "screen",
      "apps",
      "settings",
      "locale",
      "timezone",
      "screenshot",
      "input",
      "certificates",
      "files",
      ...(onRealAndroid ? [] : ["arm-bridge"]),
    ]),
  );
  expect(manifest.customization.settings.global).toMatchObject({
    greeting: hostile,
    http_proxy: "proxy.example:3128",
  });
  expect(manifest.stages).toHaveLength(7);
  if (!onRealAndroid) {
    expect(manifest.apps).toEqual([
      { package: "com.example.shop", versionCode: 7, apks: 1 },
      { package: "com.example.split", versionCode: 1, apks: 2 },
    ]);
  }
});

it("runs nothing the second time, though a mirror has changed", async () => {
  await pulumi(
    "config",
    "set",
    "droidkiln:mirrors",
    `https://apps.example/=${mirror.url}/moved/`,
    "--stack",
    "dev",
  );
  expect(await up()).toEqual({ reasons: {}, commands: 0 });
});

it("reruns only customization for a changed setting, on a fresh copy of the first boot", async () => {
  const before = await image();
  const firstBoot = statSync(stageFolder("first-boot"));
  const run = ['test "$(settings get global greeting)" = null'];
  writeFiles(cwd, { "images/shop.yaml": { ...spec, settings: { global: { other: 1 } }, run } });
  expect(await up()).toEqual({
    commands: 3,
    reasons: {
      customization: "settings.global.greeting, settings.global.other, run changed",
      snapshot: "customization changed",
      verification: "snapshot changed",
    },
  });
  expect(statSync(stageFolder("first-boot"))).toMatchObject({
    ino: firstBoot.ino,
    mtimeMs: firstBoot.mtimeMs,
  });
  const { imageId } = await image();
  expect(imageId).not.toBe(before.imageId);
  expect(readdirSync(join(home, "images"))).toEqual([imageId]);
});

it("rebuilds a deleted output, and only that", async () => {
  rmSync(stageFolder("android-sdk"), { recursive: true });
  rmSync(join(stageFolder("snapshot"), "kernel"));
  const missing = "its output is missing";
  expect(await up()).toEqual({
    reasons: { "android-sdk": missing, snapshot: missing },
    commands: 2,
  });
  for (const kind of ["android-sdk", "snapshot"])
    expect(existsSync(join(stageFolder(kind), "kernel"))).toBe(true);
});

it("destroys nothing that another stack or a device uses, and all the rest", async () => {
  const { imageId } = await image();
  expect((await up("other")).reasons).toEqual({});
  await pulumi("destroy", "--yes", "--skip-preview", "--stack", "dev");
  expect(readdirSync(join(home, "stages"))).toHaveLength(6);

  await droidkilnJson(["start", imageId, "--no-wait"], options);
  await pulumi("destroy", "--yes", "--skip-preview", "--stack", "other");
  expect(readdirSync(join(home, "stages"))).toEqual([]);
  expect((await droidkilnJson(["prune", "--all"], options)).inUse).toEqual([`images/${imageId}`]);

  await droidkiln(["stop", "--all"], options);
  await droidkilnJson(["prune"], options);
  expect(await droidkilnJson(["images"], options)).toEqual([]);
  expect(readdirSync(join(home, "claims"))).toEqual([]);
});

it("explains a mistake in the stack config or the spec, with no stack trace", async () => {
  const attempt = async () =>
    (await execute("pulumi", ["preview", "--stack", "dev"], options)).output;
  writeFiles(cwd, { "images/shop.yaml": { ...spec, memroy: "4G" } });
  expect(await attempt()).toMatch(/shop\.yaml:\d+:1: Unknown key "memroy"/);
  await pulumi("config", "set", "droidkiln:mirror", "x", "--stack", "dev");
  const output = await attempt();
  expect(output).toContain('Unknown stack config key droidkiln:mirror. Did you mean "mirrors"?');
  expect(output).not.toMatch(/^\s+at /m);
});
