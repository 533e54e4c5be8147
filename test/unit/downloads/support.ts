import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { DownloadStore, type StoreOptions } from "../../../runtime/provision/downloads/store.ts";

export const digest = (algorithm: string, bytes: Buffer) =>
  createHash(algorithm).update(bytes).digest("hex");

export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-test-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function newStore(options: Partial<StoreOptions> = {}) {
  const folder = options.folder ?? (await scratch());
  const patience = { backoffMs: 1, retries: 3, ...options.patience };
  return { folder, store: new DownloadStore({ ...options, folder, patience }) };
}

export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  count: number,
) => unknown;

/** A loopback server that lives as long as the test. `count` starts at 1. */
export async function serve(handler: Handler) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    handler(request, response, requests.push(request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, host, url: `http://${host}`, requests };
}

/** Writes the headers that a range request calls for, and returns the bytes that go with them. */
export function beginFile(request: IncomingMessage, response: ServerResponse, bytes: Buffer) {
  const from = Number(/^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1] ?? 0);
  response.writeHead(from ? 206 : 200, {
    "content-length": bytes.length - from,
    ...(from ? { "content-range": `bytes ${from}-${bytes.length - 1}/${bytes.length}` } : {}),
  });
  return bytes.subarray(from);
}

export const sendFile =
  (bytes: Buffer): Handler =>
  (request, response) =>
    response.end(beginFile(request, response, bytes));

/** Sends some bytes, gives the client time to store them, and drops the connection. */
export function cutAfter(response: ServerResponse, bytes: Buffer) {
  response.write(bytes, () => setTimeout(() => response.destroy(), 100));
}
