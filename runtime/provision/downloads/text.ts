import { applyMirrors, type Mirror } from "../../../schemas/mirrors.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { defaultPatience, withRetries } from "./retry.ts";
import { openSource, refused } from "./source.ts";

const MAX_BYTES = 16 * MIB;

/** A small document that changes over time, and so has no place in the store. */
export function fetchText(upstream: string, mirrors: readonly Mirror[]): Promise<string> {
  const url = applyMirrors(upstream, mirrors);
  return withRetries(defaultPatience, async () => {
    const source = await openSource(url, { hasChecksum: false, stallMs: defaultPatience.stallMs });
    try {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of source.body) {
        size += chunk.length;
        if (size > MAX_BYTES) {
          throw refused(url, `it is over ${formatBytes(MAX_BYTES)}`, "Check the mirror.");
        }
        chunks.push(chunk);
      }
      return Buffer.concat(chunks).toString();
    } finally {
      await source.close();
    }
  });
}
