import { createHash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { createReadStream } from "node:fs";
import { link, stat } from "node:fs/promises";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { codeOf } from "../../../schemas/errors.ts";
import type { PinnedDownload } from "../../../schemas/generated/lock.ts";
import { applyMirrors, type Mirror } from "../../../schemas/mirrors.ts";
import { requireSpace } from "../../host/free-space.ts";
import { Job, type Unpacking } from "./job.ts";
import { Layout, nameOf, normalized, sizeOf } from "./layout.ts";
import { Leases } from "./leases.ts";
import { type Progress, withProgress } from "./progress.ts";
import { pruneEntries, type PruneOptions } from "./prune.ts";
import { defaultPatience, type Patience, withRetries } from "./retry.ts";
import { openSource } from "./source.ts";
import type { Download } from "./transfer.ts";

export interface StoreOptions {
  folder: string;
  mirrors?: readonly Mirror[];
  onProgress?: (progress: Progress) => void;
  patience?: Partial<Patience>;
}

const CONCURRENT_DOWNLOADS = 8;

/** Files by checksum, shared by every build of a user. A file is there only once it is verified. */
export class DownloadStore {
  private readonly layout: Layout;
  private readonly leases: Leases;
  private readonly patience: Patience;

  constructor(private readonly options: StoreOptions) {
    this.layout = new Layout(options.folder);
    this.leases = new Leases(this.layout.path("locks"));
    this.patience = { ...defaultPatience, ...options.patience };
  }

  /** The paths, in order, of read-only files. Hard-link one to keep it from `prune`. */
  fetchAll(downloads: readonly Download[]): Promise<string[]> {
    return this.obtain(downloads, undefined, (paths) => Promise.resolve(paths));
  }

  /** Like `fetchAll`, but keeps what each archive unpacks to. `use` links the trees' files. */
  unpackAll<T>(
    archives: readonly (Download & ({ sha1: string } | { sha256: string }))[],
    unpacking: Unpacking,
    use: (trees: string[]) => Promise<T>,
  ): Promise<T> {
    return this.obtain(archives, unpacking, use);
  }

  /** Completes each download's size and sha256, fetching no more than it must. In any order. */
  async pinAll(downloads: readonly Download[]): Promise<PinnedDownload[]> {
    const wanted = downloads.map(normalized);
    const limit = pLimit(CONCURRENT_DOWNLOADS);
    const sized = await limit.map(wanted, (download) => this.pinWithoutFetching(download));
    const rest = wanted.filter((_, index) => !sized[index]);
    const fetched = await this.obtain(rest, undefined, (paths) =>
      limit.map(rest, ({ url }, index) => this.pinFile(url, paths[index] ?? "")),
    );
    return [...sized.filter((pinned) => pinned !== undefined), ...fetched];
  }

  /** Removes what nothing links to and no one is fetching. Returns the bytes freed. */
  async prune(options: PruneOptions = {}): Promise<number> {
    if ((await sizeOf(this.layout.root)) === undefined) return 0;
    await this.layout.make();
    return this.leases.frozen((leased) => pruneEntries(this.layout, leased, options));
  }

  private async obtain<T>(
    downloads: readonly Download[],
    unpacking: Unpacking | undefined,
    use: (paths: string[]) => Promise<T>,
  ): Promise<T> {
    if (downloads.length === 0) return use([]);
    const { layout, patience } = this;
    const wanted = downloads.map(normalized);
    const distinct = new Map(wanted.map((download) => [nameOf(download), download]));
    await layout.make();
    return this.leases.hold([...distinct.keys()], async (addToLease) => {
      const failure = new AbortController();
      setMaxListeners(0, failure.signal);
      const context = { layout, patience, unpacking, addToLease, signal: failure.signal };
      const jobs = [...distinct].map(
        ([name, download]) =>
          new Job(name, { ...download, url: this.mirrored(download.url) }, context),
      );
      const needs = await Promise.all(jobs.map((job) => job.plan()));
      const needed = needs.reduce((sum, bytes) => sum + bytes, 0);
      await requireSpace(layout.root, needed, unpacking ? "Unpacking" : "Downloading");
      const tallies = jobs.map(({ tally }) => tally);
      const paths = await withProgress(tallies, this.options.onProgress, () =>
        runJobs(jobs, failure),
      );
      return use(wanted.flatMap((download) => paths.get(nameOf(download)) ?? []));
    });
  }

  private mirrored(url: string): string {
    return applyMirrors(url, this.options.mirrors ?? []);
  }

  private async pinWithoutFetching(download: Download): Promise<PinnedDownload | undefined> {
    const { url, sha256 } = download;
    if (!sha256) return undefined;
    const size =
      download.size ??
      (await sizeOf(this.layout.path("files", nameOf(download)))) ??
      (await this.askSize(url));
    return size === undefined ? undefined : { url, size, sha256 };
  }

  private async pinFile(url: string, path: string): Promise<PinnedDownload> {
    const { size } = await stat(path);
    const [, named] = /^sha256-(.*)/.exec(basename(path)) ?? [];
    return { url, size, sha256: named ?? (await this.addSha256Name(path)) };
  }

  /** GET, dropped after its headers: signed URLs and some mirrors refuse HEAD. */
  private askSize(url: string): Promise<number | undefined> {
    return withRetries(this.patience, async () => {
      const { stallMs } = this.patience;
      const source = await openSource(this.mirrored(url), { hasChecksum: true, stallMs });
      await source.close();
      return source.size;
    });
  }

  private async addSha256Name(path: string): Promise<string> {
    const hash = createHash("sha256");
    await pipeline(createReadStream(path), hash);
    const sha256 = hash.digest("hex");
    await link(path, this.layout.path("files", `sha256-${sha256}`)).catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    return sha256;
  }
}

/** The first failure stops the others, and is thrown once they have all let go of their files. */
async function runJobs(jobs: Job[], failure: AbortController): Promise<Map<string, string>> {
  const paths = new Map<string, string>();
  const queue = jobs.values();
  const work = async (): Promise<void> => {
    for (const job of queue) if (!failure.signal.aborted) paths.set(job.name, await job.run());
  };
  const workers = Array.from({ length: CONCURRENT_DOWNLOADS }, work);
  await Promise.all(
    workers.map((worker) => worker.catch((error: unknown) => failure.abort(error))),
  );
  failure.signal.throwIfAborted();
  return paths;
}
