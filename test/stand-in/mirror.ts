import { once } from "node:events";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";

export interface Mirror {
  /** With no slash at its end. */
  url: string;
  /** The path of every request so far, decoded. */
  requests: string[];
  close(): Promise<void>;
}

function fileFor(routes: Record<string, string>, path: string): string | undefined {
  const matches = Object.entries(routes)
    .map(([prefix, target]) => ({ prefix: join("/", decodeURI(prefix), "/"), target }))
    .filter(({ prefix }) => `${path}/`.startsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const [longest] = matches;
  return longest && join(longest.target, path.slice(longest.prefix.length));
}

async function send(file: string | undefined, request: IncomingMessage, response: ServerResponse) {
  const info = file === undefined ? undefined : await stat(file).catch(() => undefined);
  if (file === undefined || !info?.isFile()) return void response.writeHead(404).end();
  const { size } = info;
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range ?? "") ?? [];
  const start = from ? Number(from) : to ? Math.max(0, size - Number(to)) : 0;
  const end = from && to ? Math.min(Number(to), size - 1) : size - 1;
  const partial = Boolean(from || to);
  if (partial && start > end) {
    return void response.writeHead(416, { "content-range": `bytes */${size}` }).end();
  }
  response.writeHead(partial ? 206 : 200, {
    "accept-ranges": "bytes",
    "content-length": end - start + 1,
    ...(partial && { "content-range": `bytes ${start}-${end}/${size}` }),
  });
  if (request.method === "HEAD" || size === 0) return void response.end();
  await pipeline(createReadStream(file, { start, end }), response);
}

/** Serves files and folders on loopback. The keys of `routes` are URL path prefixes. */
export async function startMirror(routes: Record<string, string>): Promise<Mirror> {
  const requests: string[] = [];
  async function serve(request: IncomingMessage, response: ServerResponse) {
    const path = join("/", decodeURIComponent((request.url ?? "/").replace(/\?.*/, "")));
    requests.push(path);
    await send(fileFor(routes, path), request, response);
  }
  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
