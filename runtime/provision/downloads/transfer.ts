import { DroidkilnError } from "../../../schemas/errors.ts";
import { withoutSecrets } from "../../../schemas/mirrors.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { requireSpace } from "../../host/free-space.ts";
import type { PartialFile } from "./partial-file.ts";
import type { Tally } from "./progress.ts";
import { type Patience, withRetries } from "./retry.ts";
import { interrupted, openSource, refused, TransientError } from "./source.ts";

export interface Download {
  url: string;
  size?: number;
  sha256?: string;
  sha1?: string;
}

export interface TransferOptions {
  /** Holds the partial file. */
  folder: string;
  patience: Patience;
  tally: Tally;
  signal: AbortSignal;
}

const MAX_BYTES = 64 * 1024 * MIB;
const MAX_MISMATCHES = 3;

/** Fills `partial` until it is the file that `download` describes. Mirrors are already applied. */
export async function transfer(
  download: Download,
  partial: PartialFile,
  { folder, patience, tally, signal }: TransferOptions,
): Promise<void> {
  const { url } = download;
  const hasChecksum = Boolean(download.sha256 ?? download.sha1);
  let validator: string | undefined;
  let mismatches = 0;

  function mismatch(found: string, expected: string): DroidkilnError {
    return new (++mismatches < MAX_MISMATCHES ? TransientError : DroidkilnError)(
      "CHECKSUM_MISMATCH",
      `${withoutSecrets(url)} has ${found}, but ${expected} was expected. It was not kept.`,
      "Check any mirror or proxy. If the publisher has replaced the file, run `droidkiln lock SPEC --update`.",
    );
  }

  async function receive(): Promise<void> {
    // With no checksum, nothing would catch a file joined from two versions.
    const from = hasChecksum || validator ? partial.size : 0;
    const ifRange = hasChecksum ? undefined : validator;
    const { stallMs } = patience;
    const source = await openSource(url, { from, ifRange, hasChecksum, stallMs, signal });
    try {
      const size = download.size ?? source.size;
      if (source.size !== undefined && source.size !== size) {
        throw mismatch(`${source.size} bytes`, String(size));
      }
      if (source.start === 0) {
        await partial.restart();
        validator = source.validator;
      }
      tally.total = size ?? 0;
      await requireSpace(folder, tally.total - partial.size, "The download");
      for await (const chunk of source.body) {
        if (partial.size + chunk.length > (size ?? MAX_BYTES)) {
          await partial.restart();
          if (size !== undefined) throw mismatch(`over ${size} bytes`, String(size));
          throw refused(url, `it is over ${formatBytes(MAX_BYTES)}`, "Check the URL.");
        }
        await partial.append(chunk);
        tally.received = partial.size;
        tally.transferred += chunk.length;
      }
      if (size !== undefined && partial.size < size) {
        throw interrupted(url, `it ended after ${partial.size} of ${size} bytes`);
      }
    } finally {
      await source.close();
    }
  }

  async function attempt(): Promise<void> {
    tally.received = partial.size;
    if (!hasChecksum || partial.size === 0 || partial.size !== download.size) await receive();
    for (const algorithm of ["sha256", "sha1"] as const) {
      const [expected, found] = [download[algorithm], partial.digest(algorithm)];
      if (expected === undefined || found === expected) continue;
      await partial.restart();
      throw mismatch(`${algorithm} ${String(found)}`, expected);
    }
  }

  if (hasChecksum) await partial.resume();
  else await partial.restart();
  let furthest = partial.size;
  const gotFurther = (): boolean => furthest < (furthest = Math.max(furthest, partial.size));
  await withRetries(patience, attempt, { signal, gotFurther });
}
