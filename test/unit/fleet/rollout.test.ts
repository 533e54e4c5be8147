import { expect, test } from "vitest";
import { Rollout } from "../../../runtime/fleet/host/rollout.ts";
import { keys, member } from "./support.ts";

const version = (image: string) => ({
  image,
  builtAt: "",
  source: "",
  listen: "127.0.0.1",
  place: "p",
});

/** A host whose devices are real servers. Those of the image "broken" fail their boot. */
function host() {
  const [running, steps] = [new Map(), [] as string[]];
  const down = { now: 0, most: 0 };
  const runner = {
    slots: async () => [...running.values()].map(({ slot }) => slot),
    async start(_request, wanted) {
      const server = await member(wanted.name, wanted.port);
      const slot = { ...wanted, port: server.entry.port };
      running.set(wanted.name, { ...server, slot });
      steps.push(`start ${wanted.name} ${wanted.runs.image}`);
      server.device.condition = { state: "starting" };
      if (wanted.runs.image !== "broken") {
        setTimeout(() => {
          server.device.condition = { state: "ready" };
          down.now = Math.max(down.now - 1, 0);
        }, 300);
        return slot;
      }
      server.device.emit(
        "failure",
        { code: "BOOT_FAILED", message: "It panicked.", hint: "Look." },
        "",
      );
      return slot;
    },
    async remove(name, keepLogs) {
      steps.push(`remove ${name}`);
      down.most = Math.max(down.most, ++down.now);
      await running.get(name).close();
      running.delete(name);
      return keepLogs && "/logs";
    },
  };
  const apply = (image: string, count: number, changes = {}) => {
    steps.length = 0;
    const devices = Array.from({ length: count }, (_, index) => `ci-${index + 1}`);
    const request = {
      devices,
      id: "0a",
      batch: 1,
      drainTimeoutMs: 60_000,
      keys: JSON.stringify(keys),
      ...changes,
    };
    return new Rollout(runner, request, (line) => line.includes("waiting") && steps.push(line)).run(
      version(image),
    );
  };
  const images = async () => (await runner.slots()).map(({ runs }) => runs.image);
  return { running, steps, down, apply, images };
}

test("a new image replaces a few devices at a time, each on its port", async () => {
  const { apply, running, down, images } = host();
  await apply("one", 5);
  const ports = () => Object.fromEntries([...running].map(([name, { slot }]) => [name, slot.port]));
  const before = ports();
  await apply("two", 5, { batch: 2 });
  expect(await images()).toEqual(Array(5).fill("two"));
  expect(down.most).toBe(2);
  expect(ports()).toEqual(before);
});

test("it stops at the first that fails, which goes back to the old image", async () => {
  const { apply, steps, images } = host();
  await apply("one", 3);
  await expect(apply("broken", 3)).rejects.toMatchObject({
    code: "BOOT_FAILED",
    hint: "Look. The logs are in /logs. It runs one again, and no more were replaced.",
  });
  expect(steps.filter((step) => step.startsWith("start"))).toHaveLength(2);
  expect(await images()).toEqual(["one", "one", "one"]);
});

test("a device that must go first finishes its lease, up to a deadline", async () => {
  const { apply, running, steps } = host();
  await apply("one", 2);
  const { acquire, call } = running.get("ci-2");
  const { token } = await acquire();
  const shrunk = apply("one", 1);
  await expect.poll(() => steps).toEqual(["ci-2: waiting for a job"]);
  await call(token, "/api/lease/release", {});
  await shrunk;
  expect(steps).toEqual(["ci-2: waiting for a job", "remove ci-2"]);

  await running.get("ci-1").acquire();
  await apply("one", 0, { drainTimeoutMs: 100 });
  expect(running.size).toBe(0);
});
