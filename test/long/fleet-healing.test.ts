// Guests and servers that hang, in a fleet of stand-in emulators that the packaged client leases from.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import type { Fleet } from "../../runtime/client/fleet.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import { execute, onRealAndroid, writeFiles } from "../support/project.ts";
import { warmEmulatorImage } from "../support/warm.ts";

const NOTE = "/data/local/tmp/note";
const CLIENT = pathToFileURL(packagePath("dist/client.js")).href;
const linesOf = (file: string) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const runs = (pid: number) => existsSync(`/proc/${pid}/cwd`);

describe.skipIf(onRealAndroid)("a fleet of emulators", () => {
  let project: FleetProject;
  let fleet: Fleet;

  beforeAll(async () => {
    vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
    const image = await warmEmulatorImage();
    project = await fleetProject();
    await project.up({ image, count: 1, hosts: [{ overcommit: 8 }] });
    fleet = await (await import(CLIENT)).openFleet(project.file);
  });
  afterAll(() => project.close());

  async function expectCleanDevice() {
    await allFree(fleet, 1);
    await using device = await fleet.acquire();
    expect(await device.shell(`test -e ${NOTE}`)).toMatchObject({ status: 1 });
  }

  it("serves a script that has only the packaged client, and that then ends by itself", async () => {
    const script = `import { openFleet } from ${JSON.stringify(CLIENT)};
      const device = await (await openFleet()).acquire();
      await device.reset({ savable: true });
      await device.shell("echo one > ${NOTE}");
      await device.checkpoint("one");
      await device.shell("echo two > ${NOTE}");
      await device.rollback("one");
      console.log(device.name, (await device.shell("cat ${NOTE}")).stdout.trim());
      await device.release();`;
    const cwd = writeFiles(project.cwd, { "job.mjs": script });
    const env = { DROIDKILN_FLEET: readFileSync(project.file, "utf8") };
    const { status, output } = await execute(process.execPath, ["job.mjs"], { cwd, env });
    expect([status, output]).toEqual([0, "ci-1 one\n"]);
    await using next = await fleet.acquire();
    expect(await next.shell(`test -e ${NOTE}`)).toMatchObject({ status: 1 });
    await expect(next.checkpoint("a")).rejects.toMatchObject({ code: "SAVE_UNSUPPORTED" });
  });

  it("replaces a stalled guest, tells its holder, and keeps its logs", async () => {
    await using device = await fleet.acquire();
    await device.shell(`touch ${NOTE}; sync`);
    const [server, engine] = [project.serverPid("ci-1"), project.enginePid("ci-1")];
    process.kill(engine, "SIGSTOP");
    await expect(device.shell({ command: "true", timeoutMs: 300_000 })).rejects.toThrow();
    await expect.poll(() => device.signal.reason?.code, patiently).toBe("LEASE_LOST");
    expect(device.signal.reason.message).toContain("stalled or crashed");
    await expectCleanDevice();
    expect([runs(engine), project.serverPid("ci-1")]).toEqual([false, server]);
    const log = linesOf(join(project.home, "devices/ci-1/server.log"));
    const { code, logs } = log.find(({ event }) => event === "failure");
    expect(code).toBe("GUEST_STALLED");
    expect(readFileSync(join(logs, "engine.log"), "utf8")).toContain("loaded snapshot");
  });

  it("ends a server that hangs, with its engine, and keeps the logs of both", async () => {
    await using device = await fleet.acquire({ holder: "unlucky", ttlMs: 600_000 });
    await device.shell(`touch ${NOTE}; sync`);
    const pids = [project.serverPid("ci-1"), project.enginePid("ci-1")];
    process.kill(pids[0], "SIGSTOP");
    await expect(device.home({}, { deadlineMs: 300_000 })).rejects.toMatchObject({
      code: "LEASE_LOST",
    });
    await expectCleanDevice();
    expect(pids.filter(runs)).toEqual([]);
    const log = linesOf(join(project.home, "fleets/ci/keeper.log"));
    expect(log.map(({ event }) => event)).toEqual([
      "keeper_started",
      "server_hung",
      "server_replaced",
    ]);
    const { logs } = log[2];
    expect(readFileSync(join(logs, "server.log"), "utf8")).toContain("leased to unlucky");
    expect(readdirSync(join(logs, "engine"))).toContain("engine.log");
  });
});
