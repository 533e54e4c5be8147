import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openFleet } from "../../../runtime/client/fleet.ts";
import { parseConnection } from "../../../runtime/fleet/connection.ts";
import { makeSecrets } from "../../../stacks/fleet/secrets.ts";
import { scratchFolder } from "../../support/project.ts";
import { connectionOf, keys, member } from "./support.ts";

test("competing clients share three devices, and never one at once", async () => {
  const members = await Promise.all(["ci-1", "ci-2", "ci-3"].map((name) => member(name)));
  const held = new Set<string>();
  const job = async () => {
    const fleet = await openFleet(connectionOf(members));
    for (let lease = 0; lease < 5; lease++) {
      await using device = await fleet.acquire({ timeoutMs: 50_000 });
      expect(held).not.toContain(device.name);
      held.add(device.name);
      await sleep(5);
      held.delete(device.name);
    }
  };
  await Promise.all(Array.from({ length: 8 }, job));
  await expect
    .poll(() => Promise.all(members.map(({ state }) => state())))
    .toEqual(["free", "free", "free"]);
  for (const { device } of members) expect(device.resets).toBeGreaterThan(0);
});

test("acquire waits for a release, and gives up at its deadline or when told to", async () => {
  const [live, dead] = [await member("ci-1"), await member("ci-2")];
  await dead.close();
  const fleet = await openFleet(connectionOf([live, dead]));
  const first = await fleet.acquire({ holder: "first" });
  expect(await fleet.status()).toMatchObject([
    { state: "held", holder: "first" },
    { state: "unreachable" },
  ]);
  await expect(fleet.acquire({ timeoutMs: 1000 })).rejects.toMatchObject({
    code: "LEASE_TIMEOUT",
    message: expect.stringContaining("1 of them could not be asked"),
  });
  await expect(fleet.acquire({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: "TimeoutError",
  });

  const second = fleet.acquire({ holder: "second" });
  await first.release();
  await using device = await second;
  expect([device.name, live.device.resets]).toEqual(["ci-1", 1]);
  await expect(first.home()).rejects.toMatchObject({ code: "LEASE_LOST" });
});

test("a lease renews itself, and its holder hears when the server has restarted", async () => {
  const before = await member();
  const device = await (await openFleet(connectionOf([before]))).acquire({ ttlMs: 2000 });
  await sleep(2500);
  expect(await before.state()).toBe("held");
  await before.close();
  // The call finds no server, and the next one explains that.
  const outcome = device.home().catch((error: unknown) => error);
  await sleep(50);
  await member("ci-1", before.entry.port);
  expect(await outcome).toMatchObject({ code: "LEASE_LOST" });
  expect(device.signal.aborted).toBe(true);
});

test("a holder whose connections were cut with its lease hears that it is lost", async () => {
  const own = await member();
  const fleet = await openFleet(connectionOf([own]));
  for (const call of ["renew", "home"]) {
    const device = await fleet.acquire({ autoRenew: false });
    await Promise.all([device.home(), device.home(), device.home()]);
    await sleep(10);
    // In the same turn, so that the client has not seen them close.
    own.device.emit("failure", { code: "GUEST_STALLED" }, "logs");
    await expect(device[call]()).rejects.toMatchObject({ code: "LEASE_LOST" });
  }
});

test("a connection file that cannot work is refused at once", async () => {
  const members = [await member()];
  const acquire = async (changes: object) =>
    (await openFleet(connectionOf(members, changes))).acquire();
  await expect(acquire({ key: "0123456789abcdef" })).rejects.toMatchObject({
    code: "UNAUTHORIZED",
  });
  await expect(acquire({ key: keys.watchKey })).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(acquire({ devices: [] })).rejects.toMatchObject({ code: "FLEET_EMPTY" });
  const { certificate } = (await makeSecrets()).keys;
  await expect(acquire({ certificate })).rejects.toMatchObject({ code: "FLEET_REFUSED" });
  await expect(acquire({ version: 2 })).rejects.toMatchObject({ hint: "Upgrade droidkiln." });
  await expect(openFleet("[secret]")).rejects.toThrow("Pulumi has hidden it");
  await expect(openFleet("no-such-fleet")).rejects.toMatchObject({ code: "FLEET_UNKNOWN" });
});

test("a file may come from any editor", async () => {
  const file = join(scratchFolder(), "fleet.json");
  const text = JSON.stringify(JSON.parse(connectionOf([])), null, 2);
  writeFileSync(file, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`);
  expect((await openFleet(file)).name).toBe("ci");
});

test("no error quotes a damaged file's key", () => {
  const text = connectionOf([{ entry: { name: "ci-1", host: "h", port: 1 } }]);
  fc.assert(
    fc.property(fc.nat(text.length - 1), (end) => {
      const parse = () => parseConnection(text.slice(0, end), "The file");
      expect(parse).toThrow(/^The file is no fleet's connection file: it is not JSON\.$/);
    }),
  );
});
