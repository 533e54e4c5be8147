import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createServer, type Server } from "node:http";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { MIB } from "../../schemas/sizes.ts";

/** The limit is for all connections together, as on a real link. Idle time earns 20 ms at most. */
export async function startMirror(folder: string, bytesPerSecond: number): Promise<Server> {
  let linkFreeAt = 0;
  async function* paced(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      const now = performance.now();
      linkFreeAt = Math.max(linkFreeAt, now - 20) + (chunk.length / bytesPerSecond) * 1000;
      if (linkFreeAt > now) await sleep(linkFreeAt - now);
      yield chunk;
    }
  }
  const server = createServer((request, response) => {
    const file = join(folder, basename(request.url ?? ""));
    const chunks = createReadStream(file, { highWaterMark: MIB });
    pipeline(chunks, paced, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
