import { once } from "node:events";
import { connect } from "node:net";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { Access, LINK_LIFETIME_MS } from "../../../runtime/server/access.ts";
import { listen } from "../../../runtime/server/addresses.ts";
import { fetchStatus, requestLink } from "../../../runtime/server/client.ts";
import { createDeviceServer } from "../../../runtime/server/http.ts";
import { limits } from "../../../runtime/server/limits.ts";
import { json } from "../../../runtime/server/route.ts";
import { signInRoutes } from "../../../runtime/server/routes/sign-in.ts";
import { newSecret } from "../../../runtime/server/token.ts";
import { openTunnel } from "../../../runtime/server/tunnel-client.ts";

afterEach(() => void vi.useRealTimers());

async function startServer() {
  const token = newSecret();
  const access = new Access(token);
  const server = createDeviceServer(
    access,
    [
      ...signInRoutes(access, true),
      { method: "GET", path: "/api/status", needs: "viewer", handle: ({ role }) => json({ role }) },
    ],
    [
      { path: "/api/tunnels/echo", needs: "viewer", open: async () => new PassThrough() },
      { path: "/api/tunnels/adb", needs: "owner", open: async () => new PassThrough() },
    ],
  );
  const port = await listen(server, "127.0.0.1", 0);
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${port}`;
  const owner = { authorization: `Bearer ${token}` };
  const post = (path: string, body: unknown, headers = {}) =>
    fetch(url + path, { method: "POST", body: JSON.stringify(body), headers });
  const newCode = async (viewOnly = false) =>
    (await requestLink({ url, token }, { viewOnly })).replace(/.*#code=/, "");
  return {
    ...{ url, port, token, owner, post, newCode },
    /** The role that these headers give, or the code of the refusal. */
    async standing(headers = {}) {
      const { role, error } = await (await fetch(`${url}/api/status`, { headers })).json();
      return role ?? error.code;
    },
    async signIn(viewOnly = false, headers = {}) {
      const response = await post("/api/session", { code: await newCode(viewOnly) }, headers);
      const [cookie] = response.headers.getSetCookie()[0].split(";");
      return { cookie, "droidkiln-session": (await response.json()).key };
    },
    upgrade: (name: string, headers = {}) =>
      new Promise((resolve) => {
        const socket = new WebSocket(`${url}/api/tunnels/${name}`, { headers });
        socket.on("open", () => (socket.close(), resolve(101)));
        socket.on("error", ({ message }) => resolve(Number(/\d{3}/.exec(message))));
      }),
  };
}

it("admits the token and sessions, each to its own routes and tunnels", async () => {
  const { standing, upgrade, signIn, owner, post, url, token } = await startServer();
  const [viewer, operator] = [await signIn(true), await signIn()];
  const callers = [{}, { authorization: `Bearer ${newSecret()}` }, viewer, operator, owner];
  const each = (ask: (headers: object) => Promise<unknown>) => Promise.all(callers.map(ask));
  const link = (body: object) => each(async (as) => (await post("/api/links", body, as)).status);
  expect(await each(standing)).toEqual([
    "UNAUTHORIZED",
    "UNAUTHORIZED",
    "viewer",
    "operator",
    "owner",
  ]);
  expect(await each((as) => upgrade("echo", as))).toEqual([401, 401, 101, 101, 101]);
  expect(await each((as) => upgrade("adb", as))).toEqual([401, 401, 403, 403, 101]);
  expect(await link({ viewOnly: true })).toEqual([401, 401, 403, 200, 200]);
  expect(await link({})).toEqual([401, 401, 403, 403, 200]);
  expect(await link({ view_only: true })).toEqual([401, 401, 403, 400, 400]);
  expect((await fetch(`${url}/api/status?token=${token}`)).status).toBe(401);
  await expect(fetchStatus({ url, token: newSecret() })).rejects.toMatchObject({
    code: "UNAUTHORIZED",
  });
});

it("spends a link once, and lets it expire", async () => {
  const { post, newCode } = await startServer();
  const [code, late] = [await newCode(), await newCode()];
  const answers = await Promise.all([1, 2, 3].map(() => post("/api/session", { code })));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
  expect(answers.flatMap(({ headers }) => headers.getSetCookie())).toEqual([
    expect.stringMatching(/; HttpOnly; SameSite=Strict$/),
  ]);
  vi.setSystemTime(Date.now() + LINK_LIFETIME_MS + 1);
  expect((await post("/api/session", { code: late })).status).toBe(401);
});

it("keeps apart two devices on one host, which both get every cookie", async () => {
  const [a, b] = [await startServer(), await startServer()];
  const [inA, inB] = [await a.signIn(), await b.signIn()];
  expect(inA.cookie.split("=")[0]).not.toBe(inB.cookie.split("=")[0]);
  const cookie = `${inA.cookie}; ${inB.cookie}`;
  expect(await a.standing({ ...inA, cookie })).toBe("operator");
  expect(await b.standing({ ...inB, cookie })).toBe("operator");
  expect(await a.standing({ ...inB, cookie })).toBe("UNAUTHORIZED");
  expect(await a.standing({ cookie })).toBe("UNAUTHORIZED");
  expect(await a.standing({ ...inA, cookie: "" })).toBe("UNAUTHORIZED");
});

it("lets tabs of one browser hold different roles", async () => {
  const { signIn, standing } = await startServer();
  const first = await signIn();
  const second = await signIn(true, { cookie: first.cookie });
  expect(await standing({ ...first, cookie: second.cookie })).toBe("operator");
  expect(await standing(second)).toBe("viewer");
});

it("refuses other origins, unless the owner made a link for one", async () => {
  const { standing, upgrade, owner, url, port, token } = await startServer();
  const proxy = "https://devices.example";
  for (const origin of [proxy, `http://127.0.0.1:${port + 1}`, "null"]) {
    expect(await standing({ ...owner, origin })).toBe("ORIGIN_REFUSED");
    expect(await upgrade("echo", { ...owner, origin })).toBe(403);
  }
  expect(await standing({ ...owner, origin: url })).toBe("owner");
  expect(await requestLink({ url, token }, { base: `${proxy}/one` })).toContain(
    `${proxy}/one/vnc.html#code=`,
  );
  expect(await upgrade("echo", { ...owner, origin: proxy })).toBe(101);
});

it("limits bodies, rates and tunnels, and strangers cannot use up the owner's share", async () => {
  const { post, standing, owner, url, port, token } = await startServer();
  expect((await post("/api/session", { code: "x".repeat(limits.bodyBytes) })).status).toBe(413);
  for (const body of [null, [], "code", { code: 1 }])
    expect((await post("/api/session", body)).status).toBe(400);
  expect(await text(connect(port, "127.0.0.1").end("GET //%zz HTTP/1.0\r\n\r\n"))).toContain("401");

  vi.useFakeTimers({ toFake: ["performance"] });
  const answers = [];
  for (let sent = 0; sent <= limits.requestsPerSecond; sent++) answers.push(await standing());
  expect([answers[0], answers.at(-1), await standing(owner)]).toEqual([
    "UNAUTHORIZED",
    "LIMIT_REACHED",
    "owner",
  ]);
  vi.useRealTimers();

  const open = () => openTunnel({ url, token }, "echo");
  const tunnels = await Promise.all(Array.from({ length: limits.tunnels }, open));
  await expect(open()).rejects.toThrow("64 tunnels");
  tunnels[0].write("hello");
  expect(String((await once(tunnels[0], "data"))[0])).toBe("hello");
  for (const tunnel of tunnels) tunnel.destroy();
  (await vi.waitFor(open, { timeout: 10_000, interval: 200 })).destroy();
});
