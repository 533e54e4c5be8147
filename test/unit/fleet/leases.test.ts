import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { openTunnel } from "../../../runtime/server/tunnel-client.ts";
import { keys, member } from "./support.ts";

function gate() {
  let open = () => {};
  return { opened: new Promise<void>((resolve) => (open = resolve)), open: () => open() };
}

describe("a lease", () => {
  test("goes to one of many who ask at once", async () => {
    const { acquire, call } = await member();
    const answers = await Promise.all(
      Array.from({ length: 50 }, (_, n) => acquire({ holder: `job ${n}` })),
    );
    const winners = answers.flatMap(({ token }, n) => (token ? [`job ${n}`] : []));
    expect(winners).toHaveLength(1);
    expect(answers.filter(({ error }) => error?.code === "DEVICE_BUSY")).toHaveLength(49);
    expect(await call(keys.leaseKey, "/api/lease")).toMatchObject({
      state: "held",
      holder: winners[0],
    });
  });

  test("is not given again until the reset is over", async () => {
    const { acquire, call, device, state } = await member();
    const { token } = await acquire();
    await call(token, "/api/files/secret", {});
    const reset = gate();
    device.resetting = () => reset.opened;
    expect(await call(token, "/api/lease/release", {})).toMatchObject({
      status: 200,
      state: "resetting",
    });
    expect(await acquire()).toMatchObject({ status: 409 });
    reset.open();
    await expect.poll(state).toBe("free");
    expect(await call((await acquire()).token, "/api/files/next", {})).toMatchObject({ files: [] });
  });

  test("takes with it the holder's calls, tunnels, links and sessions", async () => {
    const { acquire, call, url, state } = await member();
    const { token } = await acquire();
    const tunnel = (await openTunnel({ url, token }, "adb")).on("error", () => undefined).resume();
    const link = async (bearer: string) => (await call(bearer, "/api/links", {})).code;
    const signIn = async (code: string) => {
      const { key, headers } = await call("", "/api/session", { code });
      return { "droidkiln-session": key, cookie: headers.get("set-cookie").split(";")[0] };
    };
    const [theirs, owners] = [
      await signIn(await link(token)),
      await signIn(await link(keys.ownerKey)),
    ];
    const handedOn = (await call("", "/api/links", { viewOnly: true }, theirs)).code;
    expect(await call("", "/api/screen", undefined, theirs)).toMatchObject({ status: 200 });

    await Promise.all([once(tunnel, "end"), call(token, "/api/lease/release", {})]);
    await expect.poll(state).toBe("free");
    await acquire();
    for (const path of ["/api/files/late", "/api/lease/renew", "/api/lease/release"])
      expect(await call(token, path, {})).toMatchObject({
        status: 410,
        error: { code: "LEASE_LOST" },
      });
    await expect(openTunnel({ url, token }, "adb")).rejects.toMatchObject({ code: "LEASE_LOST" });
    expect(await call("", "/api/screen", undefined, theirs)).toMatchObject({ status: 401 });
    expect(await call("", "/api/session", { code: handedOn })).toMatchObject({ status: 401 });
    expect(await call("", "/api/screen", undefined, owners)).toMatchObject({ status: 200 });
    expect(await state()).toBe("held");
  });

  test("lasts while it is renewed, and then expires", async () => {
    const { acquire, call, state, device } = await member();
    const { token } = await acquire({ ttlSeconds: 2 });
    for (let renewal = 0; renewal < 10; renewal++) {
      await sleep(250);
      expect(await call(token, "/api/lease/renew", {})).toMatchObject({ state: "held" });
    }
    await expect.poll(state, { timeout: 10_000 }).toBe("free");
    expect(device.resets).toBe(1);
    expect((await call(token, "/api/lease/renew", {})).error.message).toContain(
      "not renewed in time",
    );
  });

  test("leaves nothing that a slow call does after it has ended", async () => {
    const { acquire, call, state, device } = await member();
    const { token } = await acquire();
    const slow = gate();
    device.slowCall = slow.opened;
    const cut = call(token, "/api/files/slowly", {}).catch(() => "cut");
    await sleep(200);
    await call(token, "/api/lease/release", {});
    expect(await cut).toBe("cut");
    await expect.poll(() => device.resets, { timeout: 10_000 }).toBe(1);
    expect(await state()).toBe("resetting");
    slow.open();
    await expect.poll(state).toBe("free");
    expect(device.files).toEqual([]);
  });

  test("ends when the guest fails, and that is logged and counted", async () => {
    const { acquire, call, device, seen } = await member();
    const { token } = await acquire();
    device.emit("failure", { code: "ENGINE_EXITED", message: "its console", hint: "" }, "/logs");
    expect((await call(token, "/api/files/x", {})).error.message).toContain("crashed");
    expect(seen.log).toContainEqual(expect.objectContaining({ event: "failure", logs: "/logs" }));
    expect((await call(keys.leaseKey, "/api/lease")).text).not.toContain("its console");
    const { text } = await call(keys.watchKey, "/metrics");
    expect(text).toContain(
      'droidkiln_leases_ended_total{ending="failed",device="ci-1",fleet="ci"} 1',
    );
    expect(text).toContain(
      'droidkiln_failures_total{code="ENGINE_EXITED",device="ci-1",fleet="ci"} 1',
    );
  });

  test("starts clean even if the owner has used the free device", async () => {
    const { acquire, call, state } = await member();
    await call(keys.ownerKey, "/api/files/owners", {});
    expect(await acquire()).toMatchObject({ status: 409 });
    await expect.poll(state).toBe("free");
    expect(await call((await acquire()).token, "/api/files/x", {})).toMatchObject({ files: [] });
  });

  test("is never given on a device that cannot be reset", async () => {
    const { acquire, call, device, seen } = await member();
    device.resetting = () => Promise.reject(new Error("no space"));
    await call((await acquire()).token, "/api/lease/release", {});
    await expect.poll(() => seen.stopped, { timeout: 10_000 }).toBe(true);
    expect(await acquire()).toMatchObject({ status: 409 });
  });

  test("is not given while the device boots or drains, and draining leaves a holder alone", async () => {
    const { acquire, call, device, state } = await member();
    device.condition = { state: "starting" };
    expect((await acquire()).error.message).toBe("The device is starting.");
    device.condition = { state: "ready" };
    const { token } = await acquire();
    expect(await call(keys.ownerKey, "/api/lease/drain", {})).toMatchObject({ state: "held" });
    await call(token, "/api/lease/release", {});
    await expect.poll(state).toBe("draining");
    expect(await acquire()).toMatchObject({ status: 409 });
  });
});

test("each key opens only what it is for", async () => {
  const { acquire, call } = await member();
  const { token } = await acquire();
  const callers = { stranger: "wrong", lease: keys.leaseKey, watch: keys.watchKey, holder: token };
  const admitted = async (path: string, body?: object) => {
    const names = [];
    for (const [name, key] of Object.entries(callers))
      if (![401, 403].includes((await call(key, path, body)).status)) names.push(name);
    return names;
  };
  expect(await admitted("/api/lease")).toEqual(["lease", "watch", "holder"]);
  expect(await admitted("/api/lease/acquire", { holder: "x" })).toEqual(["lease"]);
  for (const path of ["/api/screen", "/api/thumbnail", "/metrics"])
    expect(await admitted(path)).toEqual(["watch", "holder"]);
  for (const path of ["/api/files/x", "/api/links", "/api/lease/renew"])
    expect(await admitted(path, {})).toEqual(["holder"]);
  expect(await admitted("/api/lease/drain", {})).toEqual([]);
  expect(await admitted("/api/lease/release", {})).toEqual(["holder"]);
});

test.each([
  { holder: "" },
  { holder: "a\nb" },
  { holder: "x".repeat(201) },
  { ttlSeconds: 0 },
  { ttlSeconds: "9" },
  { ttlSeconds: 1e9 },
  { ttl: 5 },
])("a request with %j takes no lease", async (fields) => {
  const { acquire, state } = await member();
  expect(await acquire(fields)).toMatchObject({ status: 400 });
  expect(await state()).toBe("free");
});
