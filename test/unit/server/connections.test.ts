// What a server does with slow, idle and surplus connections. The limits are made small for it.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect as connectTls } from "node:tls";
import { afterEach, expect, it, onTestFinished } from "vitest";
import { limits } from "../../../runtime/server/limits.ts";
import { keys, member } from "../fleet/support.ts";

const stated = { ...limits };
afterEach(() => void Object.assign(limits, stated));

const head = (line: string, length = 0) =>
  `${line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${keys.leaseKey}\r\nContent-Length: ${length}\r\n\r\n`;
const closed = (socket: Socket) => new Promise((resolve) => socket.once("close", resolve));

async function open(port: number | string, secure = false) {
  const [host, trust] = ["127.0.0.1", { ca: keys.certificate, servername: "droidkiln-fleet" }];
  const socket = secure ? connectTls(Number(port), host, trust) : connect(Number(port), host);
  onTestFinished(() => void socket.destroy());
  await once(socket.on("error", String).resume(), secure ? "secureConnect" : "connect");
  return socket;
}

function statusOf(socket: Socket, text: string) {
  socket.write(text);
  return Promise.race([
    once(socket, "data").then(([bytes]) => Number(String(bytes).split(" ")[1])),
    closed(socket).then(() => "hung up"),
  ]);
}

it("does not hang up on a caller when it is the server that stood still", async () => {
  Object.assign(limits, { idleMs: 300, requestMs: 300 });
  const { url } = await member();
  const body = JSON.stringify({ holder: "a job" });
  const [fresh, kept, sending] = await Promise.all([1, 2, 3].map(() => open(new URL(url).port)));
  sending.write(head("POST /api/lease/acquire", body.length));
  expect(await statusOf(kept, head("GET /api/lease"))).toBe(200);
  // Timers come next, and only then what has arrived.
  await new Promise(setImmediate);
  const answers = [fresh, kept].map((socket) => statusOf(socket, head("GET /api/lease")));
  answers.push(statusOf(sending, body));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
  expect(await Promise.all(answers)).toEqual([200, 200, 200]);
});

it("closes a connection that brings no handshake, head or body, but none that waits for its answer", async () => {
  Object.assign(limits, { idleMs: 300, requestMs: 100 });
  const { url, entry, acquire, call } = await member();
  const { token } = await acquire();
  const waiting = statusOf(await open(entry.port, true), head("GET /api/lease/wait"));
  const { port } = new URL(url);
  const silent = await Promise.all([entry.port, port, port, port].map((each) => open(each)));
  silent[1].write("GET /health HTTP/1.1\r\n");
  silent[2].write(head("POST /api/lease/acquire", 10));
  silent[3].write(head("GET /api/lease"));
  await Promise.all(silent.map(closed));
  await sleep(100);
  await call(token, "/api/lease/release", {});
  expect(await waiting).toBe(200);
});

it("lets no number of strangers keep a key's holder out, or push one out", async () => {
  limits.connections = 4;
  const { url, entry } = await member();
  const known = await open(entry.port, true);
  expect(await statusOf(known, head("GET /api/lease"))).toBe(200);
  const strangers: Socket[] = [];
  for (let count = 0; count < 8; count++)
    strangers.push(await open(count % 2 ? entry.port : new URL(url).port));
  for (const socket of [await open(entry.port, true), known])
    expect(await statusOf(socket, head("GET /api/lease"))).toBe(200);
  await expect.poll(() => strangers.filter((socket) => !socket.destroyed).length).toBe(2);
});
