// Plain `pulumi up` on the docker target, with Pulumi's real engine and a real Docker engine. The
// tests tell one story, in order.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { parseStored } from "../../schemas/stored.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { PASSWORD } from "../support/debian-root.ts";
import { BASE, canRunDocker, startDocker, type TestDocker } from "../support/docker.ts";
import {
  droidkiln,
  droidkilnJson,
  onRealAndroid,
  scratchFolder,
  writeFiles,
} from "../support/project.ts";
import { ownProjectFile, runPulumi } from "../support/pulumi.ts";
import { phone } from "../support/vm-project.ts";

const cwd = scratchFolder();
const spec = {
  ...phone,
  name: "shop",
  display: "none",
  apps: ["shop.apk"],
  files: [{ from: "media", to: "/sdcard/media" }],
};
const config = {
  "droidkiln:spec": "shop.yaml",
  "droidkiln:base": BASE,
  "droidkiln:bootTimeout": "3m",
  "droidkiln:acceptLicenses": ["android-sdk-license"],
};
const buildFlags = ["--base", BASE, "--accept-license=android-sdk-license", "--boot-timeout=3m"];
const apk = (versionCode: number) => makeApk({ package: "com.example.shop", versionCode });
const NEW = "it has not been built yet";

let engine: TestDocker;
let options: { cwd: string; env: NodeJS.ProcessEnv };

async function pulumi(...args: string[]) {
  const { output } = await runPulumi([...args, "--stack=docker"], options);
  expect(output).not.toContain(PASSWORD);
  return output;
}

/** Returns why each stage ran. */
async function up(verb = ["up", "--yes", "--skip-preview"]) {
  const reasons = (await pulumi(...verb)).matchAll(/\(image-([a-z-]+)\):\n\s+will run: (.*)/g);
  return Object.fromEntries([...reasons].map(([, stage, reason]) => [stage, reason]));
}

async function image() {
  const { Id, RepoTags, RootFS, Config } = await engine.inspect("droidkiln/shop");
  const file = "/opt/droidkiln/image/manifest.json";
  const text = await engine.docker("run", "--rm", "--network=none", "--entrypoint=cat", Id, file);
  const manifest = parseStored("manifest", text, file);
  return { tag: RepoTags.sort()[0], layers: RootFS.Layers as string[], Config, manifest };
}

// On real Android, docker-device.test.ts builds. These tests need the stand-in's apps and mirror.
describe.skipIf(onRealAndroid || !canRunDocker)("pulumi up (needs root for dockerd)", () => {
  let first: Awaited<ReturnType<typeof image>>;

  beforeAll(async () => {
    engine = await startDocker();
    options = { cwd, env: engine.env };
    writeFiles(cwd, {
      "Pulumi.yaml": ownProjectFile(),
      "stacks/Pulumi.docker.yaml": { config },
      "shop.yaml": spec,
      "shop.apk": apk(1),
      "media/empty": "",
      "media/lines": "3 a\nb\n",
    });
    await pulumi("stack", "init");
  });
  afterAll(() => engine.close());

  it("previews every stage and touches nothing", async () => {
    expect(Object.values(await up(["preview"]))).toEqual(Array(8).fill(NEW));
    expect([await engine.tags(), await engine.lines("volume", "ls", "-q")]).toEqual([[BASE], []]);
    expect([engine.apt.requests, existsSync(engine.env.DROIDKILN_HOME)]).toEqual([[], false]);
  });

  it("builds a verified image, with a manifest and labels", async () => {
    expect(Object.keys(await up())).toHaveLength(8);
    const { tag, Config, manifest } = (first = await image());
    expect(await pulumi("stack", "output", "location")).toContain(tag);
    expect(manifest).toMatchObject({
      id: tag.replace("droidkiln/shop:", "shop-"),
      target: "docker",
      apps: [{ package: "com.example.shop", versionCode: 1 }],
      base: { image: BASE, packages: { tini: expect.stringMatching(/^\d/) } },
      verification: { passed: true },
    });
    expect(manifest.verification.checks.at(-1)).toMatchObject({ name: "services" });
    expect(manifest.base.packages).not.toHaveProperty("x11vnc");
    expect(Config).toMatchObject({
      User: "6080:6080",
      Healthcheck: { Test: expect.arrayContaining(["CMD", "health"]) },
      Labels: {
        "org.opencontainers.image.version": manifest.id,
        "org.opencontainers.image.base.name": BASE,
      },
    });
    expect(await engine.containers()).toEqual([]);
  });

  it("leaves no token, and no password of a mirror or proxy, in a layer or the history", async () => {
    expect(engine.apt.requests.join()).toContain("/tini_");
    const { Data } = (await engine.inspect(first.tag)).GraphDriver;
    // The last is the base's.
    const layers = [Data.UpperDir, ...Data.LowerDir.split(":").slice(0, -1)];
    const records = join(await engine.docker("info", "--format={{.DockerRootDir}}"), "image");
    const search = 'grep -rlF -e "$0" "$@"; [ $? = 1 ] && ! find "$@" -name token | grep .';
    await engine.root("sh", "-c", search, PASSWORD, records, ...layers);
  });

  it("runs no stage the second time", async () => {
    expect(await pulumi("up", "--yes", "--skip-preview", "--expect-no-changes")).not.toContain(
      "will run",
    );
  });

  it("shares the SDK, the system and the first boot with a spec that has another app", async () => {
    writeFiles(cwd, { "other.yaml": { ...spec, name: "other", apps: ["2.apk"] }, "2.apk": apk(2) });
    const { stages, location } = await droidkilnJson(
      ["build", "other.yaml", ...buildFlags],
      options,
    );
    expect(stages.filter(({ reason }) => reason).map(({ stage }) => stage)).toEqual([
      "customization",
      "snapshot",
      "verification",
    ]);
    const { Layers } = (await engine.inspect(location)).RootFS;
    // The base, packages, tools, system and first boot; then customization, server and manifest.
    expect(Layers.map((layer, index) => layer === first.layers[index])).toEqual([
      ...Array(5).fill(true),
      ...Array(3).fill(false),
    ]);
  });

  it("notices a deleted image, and refreshes the packages with no new boot but verification", async () => {
    await engine.docker("rmi", "droidkiln/shop", first.tag);
    expect(await up(["preview"])).toEqual({ verification: "its output is missing" });
    await pulumi("config", "set", "droidkiln:refresh", "today");
    engine.apt.requests.length = 0;
    expect(Object.keys(await up()).sort()).toEqual([
      "display-stack",
      "snapshot",
      "system-packages",
      "verification",
    ]);
    expect(engine.apt.requests.join()).toContain("/tini_");
    const { layers, manifest } = await image();
    expect(layers[1]).not.toBe(first.layers[1]);
    const firstBoot = ({ stages }) => stages.find(({ stage }) => stage === "first-boot");
    expect(firstBoot(manifest)).toEqual(firstBoot(first.manifest));
  });

  it("brings a failed stage's evidence to this machine", async () => {
    writeFiles(cwd, { "bad.yaml": { ...spec, name: "bad", run: ["exit 7"] } });
    const { stdout } = await droidkiln(["build", "bad.yaml", "--json", ...buildFlags], options);
    const { message, hint } = JSON.parse(stdout).error;
    expect(message).toContain("exit 7");
    const [, folder] = /The logs are in (.*)\.$/.exec(hint);
    expect(readdirSync(folder)).toEqual(expect.arrayContaining(["logcat.txt", "engine.log"]));
    expect(folder).toContain(engine.env.DROIDKILN_HOME);
  });

  it("leaves no container when the whole build is killed", async () => {
    writeFiles(cwd, { "bad.yaml": { ...spec, name: "bad", run: ["sleep 300"] } });
    const args = [packagePath("dist/droidkiln.js"), "build", "bad.yaml", ...buildFlags];
    const env = { ...process.env, ...engine.env };
    const build = spawn(process.execPath, args, { cwd, env, detached: true });
    onTestFinished(() => void build.kill("SIGKILL"));
    let output = "";
    build.stderr.on("data", (chunk) => (output += chunk));
    await expect.poll(() => output, { timeout: 120_000 }).toContain("started Android Emulator");
    expect(await engine.containers()).toEqual([expect.stringMatching(/^droidkiln-builder-/)]);
    process.kill(-build.pid, "SIGKILL");
    await once(build, "exit");
    await expect.poll(engine.containers, { timeout: 30_000 }).toEqual([]);
  });

  it("destroys what the stack made, but nothing that a container or another stack uses", async () => {
    const { tag } = await image();
    await engine.docker("create", "--name=user", tag);
    await pulumi("destroy", "--yes", "--skip-preview");
    const destroyed = await droidkilnJson(["destroy", "other.yaml", "--target=docker"], options);
    expect(destroyed).toEqual({ destroyed: true });
    const images = (await engine.tags()).filter((name) => name.startsWith("droidkiln/"));
    expect(images).toEqual([tag, "droidkiln/shop:latest"]);

    await engine.docker("rm", "user");
    expect((await droidkilnJson(["prune"], options)).removed).toContain(tag);
    // The stack of bad.yaml holds these, and the first boot.
    expect((await engine.tags()).map((name) => name.replace(/-\w{16}$/, ""))).toEqual([
      "droidkiln-stage:display-stack",
      "droidkiln-stage:system-packages",
      BASE,
    ]);
    const { stages } = await droidkilnJson(
      ["build", "bad.yaml", "--preview", ...buildFlags],
      options,
    );
    expect(stages).toContainEqual({ stage: "first-boot", status: "cached" });
  });
});
