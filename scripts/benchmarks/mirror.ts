import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createServer, type Server } from "node:http";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { MIB } from "../../schemas/sizes.ts";

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export const filesIn =
  (folder: string) =>
  (file: string): Chunks =>
    createReadStream(join(folder, file), { highWaterMark: MIB });

/** The limit is for all connections together, as on a real link. Idle time earns 20 ms at most. */
export async function startMirror(
  contentOf: (file: string) => Chunks,
  bytesPerSecond: number,
): Promise<Server> {
  let linkFreeAt = 0;
  async function* paced(chunks: Chunks): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += MIB) {
        const piece = chunk.subarray(at, at + MIB);
        const now = performance.now();
        linkFreeAt = Math.max(linkFreeAt, now - 20) + (piece.length / bytesPerSecond) * 1000;
        if (linkFreeAt > now) await sleep(linkFreeAt - now);
        yield piece;
      }
    }
  }
  const server = createServer((request, response) => {
    pipeline(paced(contentOf(basename(request.url ?? ""))), response).catch(() =>
      response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
