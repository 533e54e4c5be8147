// Every route and tunnel in the servers' own tables, by every way in. A new one that answers a
// stranger, a fleet's key or a session fails here until it is listed.
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { authorize } from "../../../runtime/fleet/host/authorized-keys.ts";
import { membersOf, statusOf } from "../../../runtime/fleet/members.ts";
import { serveWall } from "../../../runtime/fleet/wall-server.ts";
import { limits } from "../../../runtime/server/limits.ts";
import { sessionActions } from "../../../schemas/actions/protocol.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { newKeyPair } from "../../../stacks/providers/keys.ts";
import { startSshd, type Sshd } from "../../support/sshd.ts";
import { connectionOf, homeWithDevice, keys } from "../fleet/support.ts";
import { ask, closeAll, ownServer, tables, TOKEN, type Table, type Way } from "./own-server.ts";
import { freePort } from "../../support/ports.ts";

vi.mock("../../../runtime/fleet/protocol.ts", async (original) => ({
  ...(await original<object>()),
  LONGEST_WAIT_MS: 0,
}));

const PAGE = ["GET /", "GET /page.html", "POST /api/session"];
const PUBLIC = [...PAGE, "GET /health", "GET /api/greeting/*"];
const WATCHING = ["status", "geometry", "openapi.json"].map((name) => `GET /api/${name}`);
WATCHING.push("GET /metrics", "UPGRADE /api/tunnels/vnc");
const LEASE_STATE = ["GET /api/lease", "GET /api/lease/wait"];

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const linesOf = ({ routes, tunnels }: Table) => [
  ...routes.map(({ method, path }) => `${method} ${path}`),
  ...tunnels.map(({ path }) => `UPGRADE ${path}`),
];
const REFUSALS = ["UNAUTHORIZED", "FORBIDDEN", "ORIGIN_REFUSED", "LEASE_LOST"];

/** The lines that are not refused. `home` stands for each `*`, as it is also an action of sessions. */
async function openTo(way: Way, lines: string[], headers = {}) {
  const open: string[] = [];
  for (const line of lines) {
    const answer = await ask(way, line.replace("*", "home"), headers);
    if (!REFUSALS.includes(answer.code)) open.push(line);
    expect(Object.keys(answer.headers).join(), line).not.toContain("access-control");
    for (const secret of [TOKEN, keys.ownerKey]) expect(answer.body, line).not.toContain(secret);
  }
  return open.sort();
}

async function signIn(way: Way, code: string) {
  const { headers, body } = await ask(way, "POST /api/session", {}, (sent) =>
    sent.end(JSON.stringify({ code })),
  );
  return {
    cookie: headers["set-cookie"][0].split(";")[0],
    "droidkiln-session": JSON.parse(body).key,
  };
}

const ways: Record<string, Way & { table: Table; credential: object; open: string[] }> = {};
let sshd: Sshd;
let astray: ReturnType<typeof membersOf>[number];

beforeAll(async () => {
  limits.requestsPerSecond = Infinity;
  const [alone, port, pair] = [await ownServer(), await freePort(), await newKeyPair()];
  const inFleet = await ownServer({
    DROIDKILN_FLEET_KEYS: JSON.stringify(keys),
    DROIDKILN_FLEET_PORT: String(port),
  });
  sshd = await startSshd();
  const place = { fleet: "ci", id: "0a", authorizedKeysFile: `${sshd.privateKeyPath}.pub` };
  await authorize(homeWithDevice(port), place, pair.publicKey);
  const ssh = { host: sshd.host, port: sshd.port, user: sshd.user, hostKey: sshd.hostKey };
  const entry = { name: "ci-1", host: "127.0.0.1", port };
  const devices = [entry, { ...entry, ssh }, { ...entry, ssh, port: inFleet.port }];
  const connection = JSON.parse(connectionOf([], { devices, sshPrivateKey: pair.privateKey }));
  const [direct, relayed, other] = membersOf(connection);
  astray = other;
  const wall = await serveWall({ ...connection, key: keys.watchKey, devices: [entry] }, 0);
  const owner = { credential: bearer(TOKEN), open: PUBLIC };
  Object.assign(ways, {
    "a device": { url: alone.url, table: alone, ...owner },
    "a fleet's plain port": { url: inFleet.url, table: inFleet, ...owner },
    "a fleet's TLS port": { ...direct.endpoint, table: inFleet, ...owner },
    "a fleet's relay": { ...relayed.endpoint, table: inFleet, ...owner },
    "the wall": {
      ...{ url: wall.url, table: tables.at(-1), open: PAGE },
      credential: await signIn(wall, wall.link.replace(/.*=/, "")),
    },
  });
});
afterAll(() => Promise.all([closeAll(), sshd.stop()]));

describe.each([
  "a device",
  "a fleet's plain port",
  "a fleet's TLS port",
  "a fleet's relay",
  "the wall",
])("%s", (name) => {
  it("gives a stranger only what is public", async () => {
    const { table, open, credential } = ways[name];
    const lines = linesOf(table);
    for (const headers of [{}, bearer("a-wrong-one-of-some-length")])
      expect(await openTo(ways[name], lines, headers)).toEqual(open.toSorted());
    // It is the credential that they lack. Only a lease's holder renews and releases.
    expect(await openTo(ways[name], lines, credential)).toEqual(
      lines.filter((line) => !/renew|release/.test(line)).sort(),
    );
  });

  it("gives a page of another origin nothing, even with a credential", async () => {
    const { table, credential, url } = ways[name];
    const lines = [...linesOf(table), "OPTIONS /api/status"];
    const neighbour = url.replace(/\d+$/, (port) => String(Number(port) + 1));
    for (const origin of ["https://elsewhere.example", neighbour])
      expect(await openTo(ways[name], lines, { ...credential, origin })).toEqual([]);
  });
});

it("has MCP and the tunnels in the table, and refuses a stranger each action and other method", async () => {
  const way = ways["a device"];
  expect(linesOf(way.table)).toEqual(
    expect.arrayContaining(["POST /mcp", "GET /mcp", "DELETE /mcp", "UPGRADE /api/tunnels/adb"]),
  );
  const lines = Object.keys(actions).map((name) => `POST /api/actions/${name}`);
  lines.push("UPGRADE /health", "PUT /health", "GET /api/tunnels/adb", "GET /health/../metrics");
  expect(await openTo(way, lines)).toEqual([]);
  expect((await ask(way, "HEAD /metrics")).status).toBe(401);
});

it("gives sessions what docs/security.md lists", async () => {
  const way = ways["a device"];
  const session = async (viewOnly: boolean) => {
    const send = (sent) => sent.end(JSON.stringify({ viewOnly }));
    return signIn(
      way,
      JSON.parse((await ask(way, "POST /api/links", bearer(TOKEN), send)).body).code,
    );
  };
  const [viewer, operator] = [await session(true), await session(false)];
  const lines = linesOf(way.table);
  expect(await openTo(way, lines, viewer)).toEqual([...PUBLIC, ...WATCHING].sort());
  expect(await openTo(way, lines, operator)).toEqual(
    [...PUBLIC, ...WATCHING, "POST /api/actions/*", "PUT /api/files/*"].sort(),
  );
  const checks = (names: readonly string[]) =>
    names.map((name) => `POST /api/actions/${name}?check`);
  expect(await openTo(way, checks(Object.keys(actions)), operator)).toEqual(
    checks(sessionActions).sort(),
  );
});

it("gives a fleet's keys what docs/fleets.md lists, and an old lease nothing", async () => {
  const way = ways["a fleet's TLS port"];
  const reach = (token: string) => openTo(way, linesOf(way.table), bearer(token));
  expect(await reach(keys.leaseKey)).toEqual(
    [...PUBLIC, ...LEASE_STATE, "POST /api/lease/acquire"].sort(),
  );
  expect(await reach(keys.watchKey)).toEqual(
    [...PUBLIC, ...LEASE_STATE, ...WATCHING, "GET /api/thumbnail"].sort(),
  );
  expect(await reach("lease.of-an-earlier-holder")).toEqual([]);
  expect(await statusOf(astray)).toMatchObject({ problem: expect.stringContaining("no such") });
});
