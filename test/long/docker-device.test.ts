// `droidkiln build --target docker`, and containers of its image. The tests tell one story, in order.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { findProgram } from "../../scripts/setup/find-program.ts";
import { BASE, canRunDocker, startDocker, type TestDocker } from "../support/docker.ts";
import { freePort } from "../support/ports.ts";
import {
  droidkiln,
  droidkilnJson,
  onRealAndroid,
  scratchFolder,
  writeFiles,
} from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { forward, slowly } from "../unit/server/support.ts";

const cwd = scratchFolder();
const [width, height] = [540, 1200];

// It uses the machine's own Docker, which has a way to the internet. Only you can accept the licence.
const license = process.env.DROIDKILN_TEST_ACCEPT_LICENSE;
it.skipIf(!onRealAndroid || !license)(
  "builds and starts android-15 (needs test:android, and DROIDKILN_TEST_ACCEPT_LICENSE=ID)",
  { timeout: 2 * 3600_000 },
  async () => {
    onTestFinished(async () => {
      await droidkiln(["stop", "real"]);
      await droidkiln(["destroy", "android-15"]);
    }, 600_000);
    const flags = ["--target=docker", `--accept-license=${license}`];
    const { image } = await droidkilnJson(["build", "android-15", ...flags]);
    await droidkilnJson(["start", image, "--name=real"]);
    const { shell } = await forward(["real"]);
    expect(await shell("getprop ro.build.version.release")).toBe("15");
    expect(await droidkilnJson(["stop", "real"])).toMatchObject([{ clean: true }]);
  },
);

// These need the stand-in's log of input, and an engine that they may do anything to.
describe.skipIf(onRealAndroid || !canRunDocker)("an OCI image (needs root for dockerd)", () => {
  let engine: TestDocker;
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  let built: { image: string; location: string; pushed: string };
  let port: number;
  const run = (...args: string[]) => droidkilnJson(args, { cwd, env: engine.env });
  const logs = (name: string) => engine.attempt("logs", name).then(({ output }) => output);
  const health = () =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      async (response) => (await response.json()).state,
      () => "unreachable",
    );
  const isReady = () => expect.poll(health, slowly).toBe("ready");

  async function shellOf(container: string) {
    const token = await engine.docker("exec", container, "cat", "/data/token");
    const file = join(writeFiles(cwd, { token }), "token");
    return (await forward(["--url", `http://127.0.0.1:${port}`, "--token-file", file])).shell;
  }

  async function processes(container: string) {
    const rows = await engine.lines("top", container, "-o", "pid,uid,stat,args");
    return rows.slice(1).map((row) => {
      const [pid, uid, state, ...words] = row.split(/\s+/);
      return { pid, uid, state, command: words.join(" ") };
    });
  }

  beforeAll(async () => {
    [engine, registry, port] = await Promise.all([startDocker(), startRegistry(), freePort()]);
    const system = "system-images;android-35;google_apis;x86_64";
    const device = { width, height, density: 240 };
    writeFiles(cwd, { "phone.yaml": { name: "phone", system, device, memory: "1G" } });
  });
  afterAll(async () => {
    registry.close();
    await engine.close();
  });

  it("is built, verified and pushed", async () => {
    built = await run(
      ...["build", "phone.yaml", "--target=docker", `--base=${BASE}`, "--boot-timeout=3m"],
      ...["--accept-license=android-sdk-license", `--push=${registry.address}/team/phone`],
    );
    const hash = built.image.replace("phone-", "");
    expect(built).toMatchObject({
      location: `droidkiln/phone:${hash}`,
      pushed: `${registry.address}/team/phone:${hash}`,
    });
    expect((await (await registry.get("team/phone/tags/list")).json()).tags).toEqual([hash]);
    expect(await run("images")).toMatchObject([
      { id: built.image, target: "docker", android: "15" },
    ]);
    const exported = await droidkiln(["export", "phone"], { cwd, env: engine.env });
    expect(exported.stderr).toContain(`docker save -o ${built.image}.tar ${built.location}`);
  });

  it("names the group that /dev/kvm needs, and keeps trying", async () => {
    const device = `--device=${engine.kvm.path}:/dev/kvm`;
    await engine.docker("run", "--detach", "--name=closed", device, built.location);
    const fixes = async () =>
      (await logs("closed")).split(`--group-add ${engine.kvm.group}`).length;
    await expect.poll(fixes, slowly).toBeGreaterThan(2);
    await engine.docker("rm", "--force", "closed");
  });

  it("shows the phone in a browser after a plain `docker run`, and passes a click on", async () => {
    await engine.docker(
      ...["run", "--detach", "--name=plain", `--device=${engine.kvm.path}:/dev/kvm`],
      ...[`--group-add=${engine.kvm.group}`, "--cap-drop=ALL", "--volume=kept:/data"],
      ...[`--publish=127.0.0.1:${port}:6080`, "--health-interval=1s", built.location],
    );
    const status = async () => (await engine.inspect("plain")).State.Health.Status;
    await expect.poll(status, slowly).toBe("healthy");
    const [, words] = /run: docker (exec \w+ sign-in)$/m.exec(await logs("plain"));
    const link = await engine.docker(...words.split(" "), `--origin=http://127.0.0.1:${port}`);

    const browser = await chromium.launch({ executablePath: findProgram("chromium") });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1000, height: 720 } });
    await page.goto(link);
    await expect.poll(() => page.getByRole("status").textContent(), slowly).toBe("Ready");
    const canvas = page.locator("#frame canvas");
    await expect.poll(() => canvas.getAttribute("height"), slowly).toBe(String(height));
    expect(await canvas.getAttribute("width")).toBe(String(width));
    const shell = await shellOf("plain");
    const box = await canvas.boundingBox();
    await page.mouse.click(box.x + box.width * 0.8, box.y + box.height * 0.9);
    await expect
      .poll(() => shell("logcat -d -s StandInInput"), slowly)
      .toMatch(/tap 4[23]\d 10[78]\d/);
    const pictures = process.env.VIEWER_PICTURES;
    if (pictures) await page.screenshot({ path: join(pictures, "container.png") });
    await shell("echo precious > /data/local/tmp/mark");
  });

  it("opens one port, keeps X closed, is not root, and collects no zombies", async () => {
    const tables = await engine.docker("exec", "plain", "sh", "-c", "cat /proc/net/tcp*");
    const listening = [...tables.matchAll(/^ *\d+: (\w+):(\w+) \S+ 0A/gm)];
    const open = listening.filter(([, address]) => address !== "0100007F");
    expect(open.map(([, , hex]) => parseInt(hex, 16))).toEqual([6080]);
    // The emulator's console, adb and gRPC, and the port that keeps an adb server from starting.
    expect(listening).toHaveLength(5);
    const stranger = ["x11vnc", "-display", ":99", "-auth", "/dev/null", "-rfbport", "0"];
    const refused = await engine.attempt("exec", "plain", "timeout", "20", ...stranger);
    expect(refused.output).toMatch(/Authorization required|No protocol specified/);

    await engine.docker("exec", "plain", "sh", "-c", "sleep 0.1 & exit");
    const zombies = async () => (await processes("plain")).filter(({ state }) => state[0] === "Z");
    await expect.poll(zombies, { timeout: 10_000 }).toEqual([]);
    expect(new Set((await processes("plain")).map(({ uid }) => uid))).toEqual(new Set(["6080"]));
  });

  it("stops in order on SIGTERM, and keeps its volume's data through a restart", async () => {
    await engine.docker("restart", "-t", "100", "plain");
    expect(await logs("plain")).toMatch(/stopped cleanly.*stopped: x11vnc.*stopped: xvfb/s);
    await isReady();
    expect(await (await shellOf("plain"))("cat /data/local/tmp/mark")).toBe("precious");
  });

  it("comes back after `docker kill`, and after its emulator and x11vnc crash", async () => {
    await engine.docker("kill", "plain");
    await engine.docker("start", "plain");
    await isReady();
    const victims = (await processes("plain")).filter(({ command }) =>
      /^(\S+qemu-system|x11vnc)/.test(command),
    );
    await engine.root("kill", "-KILL", ...victims.map(({ pid }) => pid));
    await expect.poll(() => logs("plain"), slowly).toContain("[ENGINE_EXITED]");
    await isReady();
    expect(
      (await processes("plain")).filter(({ command }) => /^x11vnc/.test(command)),
    ).toHaveLength(1);
    expect(await (await shellOf("plain"))("cat /data/local/tmp/mark")).toBe("precious");
    await engine.docker("rm", "--force", "plain");
  });

  it("is destroyed whole, and verified when pulled back", async () => {
    await run("destroy", "phone.yaml");
    expect(await engine.tags()).toEqual([BASE]);
    expect(await engine.lines("images", "--all", "--quiet")).toHaveLength(1);
    await engine.docker("pull", built.pushed);
    const out = join(cwd, "reports");
    expect(await run("verify", built.pushed, "--out", out)).toMatchObject({ passed: true });
    expect(readdirSync(out)).toEqual(expect.arrayContaining(["junit.xml", "screenshot.png"]));
  });

  it("is started confined, is kept from prune, and is ephemeral by default", async () => {
    const started = await run("start", "phone", "--name=one", `--port=${port}`);
    expect(started).toMatchObject([{ state: "ready", target: "docker" }]);
    const [container] = await engine.containers();
    expect((await engine.inspect(container)).HostConfig).toMatchObject({
      Privileged: false,
      CapDrop: ["ALL"],
      GroupAdd: [engine.kvm.group],
      PidsLimit: 2048,
      // The emulator raises the spec's 1 GiB to 2.5.
      Memory: 4.5 * 2 ** 30,
      PortBindings: { "6080/tcp": [{ HostIp: "127.0.0.1" }] },
    });
    const pruned = await droidkiln(["prune", "phone", "--json"], { cwd, env: engine.env });
    expect(JSON.parse(pruned.stdout)).toMatchObject({ removed: [], inUse: [built.pushed] });

    const mark = "ls /data/local/tmp/mark || { touch /data/local/tmp/mark && sync && echo new; }";
    expect(await (await shellOf(container))(mark)).toBe("new");
    await engine.docker("restart", container);
    await isReady();
    expect(await (await shellOf(container))(mark)).toBe("new");
    const devices = await droidkilnJson(["devices"], { env: { ...engine.env, DOCKER_HOST: "" } });
    expect(devices).toMatchObject([{ name: "one", state: "ready" }]);
    expect(await run("stop", "one")).toMatchObject([{ clean: true, kept: false }]);
    expect(await engine.containers()).toEqual([]);
  });

  it("keeps a persistent device's data until it is removed", async () => {
    const start = async () => {
      await run("start", "phone", "--name=two", "--persistent", `--port=${port}`);
      return shellOf((await engine.containers())[0]);
    };
    await (
      await start()
    )("echo precious > /data/local/tmp/mark");
    expect(await run("stop", "two")).toMatchObject([{ clean: true, kept: true }]);
    expect(await (await start())("cat /data/local/tmp/mark")).toBe("precious");
    await run("stop", "two", "--remove");
    expect(await engine.lines("volume", "ls", "--quiet")).toEqual(["droidkiln", "kept"]);
  });

  it("can have its base pinned in the lock", async () => {
    const { RepoDigests } = await engine.inspect(built.pushed);
    await run("lock", "phone.yaml", `--base=${built.pushed}`);
    expect(JSON.parse(readFileSync(join(cwd, "phone.lock.json"), "utf8")).base).toEqual({
      image: built.pushed,
      digest: RepoDigests[0].split("@")[1],
    });
    expect((await run("prune", "phone")).removed).toEqual([built.pushed]);
  });
});
