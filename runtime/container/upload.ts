import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import type { SourceLocations } from "../../schemas/stages.ts";
import type { Workbench } from "./workbench.ts";

const FOLDER = "/tmp/uploads";

/** Reads a line with a name and a size, and then that many bytes. */
const RECEIVE =
  'mkdir "$0" && while read -r name size; do head -c "$size" > "$0/$name" || exit; done';

/** Sends a stage's local files in one stream, and says where they are then. The stage checks each. */
export async function upload(bench: Workbench, sources: SourceLocations): Promise<SourceLocations> {
  const local = Object.entries(sources).flatMap(([sha256, source]) =>
    "path" in source ? [{ sha256, source }] : [],
  );
  async function* frames(): AsyncGenerator<string | Buffer> {
    for (const { sha256, source } of local) {
      yield `${sha256} ${source.size}\n`;
      yield* createReadStream(source.path);
    }
  }
  if (local.length > 0)
    await bench.exec(["sh", "-c", RECEIVE, FOLDER], { stdin: Readable.from(frames()) });
  const sent = local.map(
    ({ sha256, source }) => [sha256, { ...source, path: `${FOLDER}/${sha256}` }] as const,
  );
  return { ...sources, ...Object.fromEntries(sent) };
}
