// A fleet on two real Docker engines, of which only one has built the image.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { labels, paths } from "../../runtime/container/layout.ts";
import { tagOf } from "../../schemas/docker.ts";
import { BASE, canRunDocker, startDocker, type TestDocker } from "../support/docker.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import { onRealAndroid, scratchFolder } from "../support/project.ts";

const NOTE = "/data/local/tmp/note";
const image = {
  spec: {
    name: "phone",
    system: "system-images;android-35;google_apis;x86_64",
    memory: "1G",
    cores: 2,
  },
  ...{ base: BASE, acceptLicenses: ["android-sdk-license"], bootTimeout: "5m" },
};

describe.skipIf(onRealAndroid || !canRunDocker)(
  "a fleet in Docker (needs root for dockerd)",
  () => {
    let near: TestDocker;
    let far: TestDocker;
    let project: FleetProject;
    let hosts: object[];

    beforeAll(async () => {
      [near, far] = await Promise.all([startDocker(), startDocker()]);
      project = await fleetProject(near.env);
      hosts = [{}, { docker: far.env.DOCKER_HOST, name: "far" }];
    });
    afterAll(async () => {
      await project.close();
      await Promise.all([near.close(), far.close()]);
    });

    it("builds the image, and runs it unprivileged", async () => {
      await project.up({ image, count: 1, hosts: hosts.slice(0, 1) });
      const { HostConfig, Config } = await near.inspect("droidkiln-fleet-ci-1");
      expect(HostConfig).toMatchObject({ Privileged: false, CapDrop: ["ALL"] });
      expect(HostConfig.PortBindings).toEqual({
        "6443/tcp": [{ HostIp: "127.0.0.1", HostPort: "24080" }],
      });
      expect(Config.User).toBe("6080:6080");
    });

    it("grows onto an engine that lacks the image, and leaves a held device alone", async () => {
      await using held = await (await openFleet(project.file)).acquire();
      await held.shell(`touch ${NOTE}`);
      await project.up({ image, count: 2, hosts });
      expect(await far.containers()).toEqual(["droidkiln-fleet-ci-far-1"]);
      expect(await held.shell(`test -e ${NOTE}`)).toMatchObject({ status: 0 });
    });

    it("gives clean devices, also after a server has died", async () => {
      const fleet = await openFleet(project.file);
      for (const round of ["after a release", "after a death"]) {
        const devices = await Promise.all([fleet.acquire(), fleet.acquire()]);
        for (const device of devices)
          expect(await device.shell(`test ! -e ${NOTE} && touch ${NOTE}`), round).toMatchObject({
            status: 0,
          });
        if (round === "after a release") {
          const rows = await near.lines("top", "droidkiln-fleet-ci-1", "-o", "pid,args");
          process.kill(parseInt(rows.find((row) => /server\.mjs serve/.test(row))), "SIGKILL");
          const { signal } = devices.find(({ name }) => name === "ci-1");
          await expect.poll(() => signal.reason?.code, patiently).toBe("LEASE_LOST");
        }
        await Promise.all(devices.map((device) => device.release()));
      }
      await allFree(fleet, 2);
    });

    it("keeps its image from prune, and gets back a container that was removed", async () => {
      const { Id } = await near.inspect("droidkiln-fleet-ci-1");
      await far.docker("rm", "--force", "droidkiln-fleet-ci-far-1");
      const { image: id } = (await (await openFleet(project.file)).status())[0];
      expect((await project.droidkiln("prune", id)).stdout).toMatch(/^kept /m);
      expect(await near.tags()).toContain(`droidkiln/${id.replace("-", ":")}`);
      await project.up({ image, count: 2, hosts });
      await allFree(await openFleet(project.file), 2);
      expect((await near.inspect("droidkiln-fleet-ci-1")).Id).toBe(Id);
    });

    /** The built image under another name, which saves a build. The emulator gets `flags`. */
    async function variant(name: string, flags: string[]) {
      const [id, cwd] = [`${name}-0123456789ab`, scratchFolder()];
      const { Image, Config } = await near.inspect("droidkiln-fleet-ci-1");
      const container = await near.docker("create", Image);
      for (const file of ["manifest.json", "machine.json"]) {
        const [here, there] = [join(cwd, file), `${container}:${paths.image}/${file}`];
        await near.docker("cp", there, here);
        const old = JSON.parse(readFileSync(here, "utf8"));
        const changes = old.machine ? { id, name, machine: { ...old.machine, flags } } : { flags };
        writeFileSync(here, JSON.stringify({ ...old, ...changes }));
        await near.docker("cp", here, there);
      }
      const summary = JSON.stringify({ ...JSON.parse(Config.Labels[labels.summary]), id, name });
      const label = `--change=LABEL ${labels.summary}=${JSON.stringify(summary)}`;
      await near.docker("commit", label, container, tagOf(`images/${id}`));
      await near.docker("rm", "--volumes", container);
      return id;
    }
    const images = async () =>
      (await (await openFleet(project.file)).status()).map((each) => each.image);

    it("stops a new image at the first device that fails, and rolls a good one out", async () => {
      const [before, connection] = [await images(), readFileSync(project.file, "utf8")];
      const { Id } = await far.inspect("droidkiln-fleet-ci-far-1");
      const broken = await variant("broken", ["-no-such-flag"]);
      // The stack keeps its own image, whose containers still run.
      const { status, output } = await project.tryUp({ image, runs: broken, count: 2, hosts });
      expect(status).not.toBe(0);
      expect(output).toMatch(/ci-1 failed with broken-[^]*no-such-flag[^]*no more were replaced/);
      const [logs] = readdirSync(join(project.home, "failures"));
      expect(readFileSync(join(project.home, "failures", logs, "server.log"), "utf8")).toContain(
        "no-such-flag",
      );
      await allFree(await openFleet(project.file), 2);
      expect(await images()).toEqual(before);
      expect((await far.inspect("droidkiln-fleet-ci-far-1")).Id).toBe(Id);

      const next = await variant("next", []);
      await project.up({ image, runs: next, count: 2, hosts });
      expect(await images()).toEqual([next, next]);
      expect(readFileSync(project.file, "utf8")).toBe(connection);
    });

    it("is destroyed", async () => {
      await project.pulumi("destroy", "--yes", "--skip-preview");
      expect([await near.containers(), await far.containers()]).toEqual([[], []]);
    });
  },
);
