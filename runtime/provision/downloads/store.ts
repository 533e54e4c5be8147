import { createHash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { createReadStream } from "node:fs";
import { chmod, link, mkdir, rename, rm, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";
import { applyMirrors, type Mirror, withoutSecrets } from "../../../schemas/mirrors.ts";
import { type FileLock, tryLock } from "../../host/file-lock.ts";
import { requireSpace } from "../../host/free-space.ts";
import { type AddToLease, Leases } from "./leases.ts";
import { type Algorithm, PartialFile } from "./partial-file.ts";
import { type Progress, type Tally, withProgress } from "./progress.ts";
import { pruneEntries, type PruneOptions } from "./prune.ts";
import { defaultPatience, type Patience, withRetries } from "./retry.ts";
import { openSource } from "./source.ts";
import { type Download, transfer } from "./transfer.ts";

export type { Download };

export interface StoreOptions {
  folder: string;
  mirrors?: readonly Mirror[];
  onProgress?: (progress: Progress) => void;
  patience?: Partial<Patience>;
}

export interface PinnedDownload {
  url: string;
  size: number;
  sha256: string;
}

interface Job {
  name: string;
  download: Download;
  tally: Tally;
  signal: AbortSignal;
  addToLease: AddToLease;
}

const LAYOUT_VERSION = "v1";
const SHELVES = ["files", "partial"] as const;
const OTHER_PROCESS_TIMEOUT_MS = 12 * 3600_000;

function normalized(download: Download): Download {
  const [sha256, sha1] = [download.sha256?.toLowerCase(), download.sha1?.toLowerCase()];
  // A checksum becomes a file name.
  if (
    /^[\da-f]{64}$/.test(sha256 ?? "0".repeat(64)) &&
    /^[\da-f]{40}$/.test(sha1 ?? "0".repeat(40))
  ) {
    return { url: download.url, size: download.size, sha256, sha1 };
  }
  throw new DroidkilnError(
    "CHECKSUM_INVALID",
    `The checksum given for ${withoutSecrets(download.url)} is malformed.`,
    "A sha256 has 64 hexadecimal digits, and a sha1 has 40.",
  );
}

function nameOf({ url, sha256, sha1 }: Download): string {
  if (sha256) return `sha256-${sha256}`;
  return sha1 ? `sha1-${sha1}` : `url-${createHash("sha256").update(url).digest("hex")}`;
}

async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}

/** Files by checksum, shared by every build of a user. A file is there only once it is verified. */
export class DownloadStore {
  private readonly root: string;
  private readonly leases: Leases;
  private readonly patience: Patience;

  constructor(private readonly options: StoreOptions) {
    this.root = resolve(options.folder, LAYOUT_VERSION);
    this.leases = new Leases(join(this.root, "locks"));
    this.patience = { ...defaultPatience, ...options.patience };
  }

  /** The paths, in order, of read-only files. Hard-link one to keep it from `prune`. */
  async fetchAll(downloads: readonly Download[]): Promise<string[]> {
    const wanted = downloads.map(normalized);
    const distinct = new Map(wanted.map((download) => [nameOf(download), download]));
    await this.makeShelves();
    return this.leases.hold([...distinct.keys()], async (addToLease) => {
      const failure = new AbortController();
      setMaxListeners(0, failure.signal);
      const jobs = [...distinct].map(([name, download]): Job => {
        const tally = { received: 0, total: 0, transferred: 0 };
        return { name, download, tally, signal: failure.signal, addToLease };
      });
      await this.checkSpace(jobs);
      const paths = new Map<string, string>();
      const tallies = jobs.map(({ tally }) => tally);
      await withProgress(tallies, this.options.onProgress, async () => {
        const fetch = async (job: Job): Promise<unknown> =>
          paths.set(job.name, await this.fetch(job));
        await Promise.all(jobs.map((job) => fetch(job).catch((e: unknown) => failure.abort(e))));
        failure.signal.throwIfAborted();
      });
      return wanted.flatMap((download) => paths.get(nameOf(download)) ?? []);
    });
  }

  /** Completes a download's size and sha256, fetching no more than it must. */
  async pin(download: Download): Promise<PinnedDownload> {
    const wanted = normalized(download);
    const { url, sha256 } = wanted;
    if (sha256) {
      const size =
        wanted.size ??
        (await sizeOf(this.pathOf("files", nameOf(wanted)))) ??
        (await this.askSize(url));
      if (size !== undefined) return { url, size, sha256 };
    }
    const [path = ""] = await this.fetchAll([wanted]);
    const { size } = await stat(path);
    const [, named] = /^sha256-(.*)/.exec(basename(path)) ?? [];
    return { url, size, sha256: named ?? (await this.addSha256Name(path)) };
  }

  /** Removes what nothing links to and no one is fetching. Returns the bytes freed. */
  async prune(options: PruneOptions = {}): Promise<number> {
    if ((await sizeOf(this.root)) === undefined) return 0;
    await this.makeShelves();
    const shelves = SHELVES.map((shelf) => join(this.root, shelf));
    const trash = join(this.root, "trash");
    return this.leases.frozen((leased) => pruneEntries({ shelves, trash }, leased, options));
  }

  private pathOf(shelf: (typeof SHELVES)[number] | "locks", name: string): string {
    return join(this.root, shelf, name);
  }

  private async makeShelves(): Promise<void> {
    for (const shelf of SHELVES) await mkdir(join(this.root, shelf), { recursive: true });
  }

  private mirrored(url: string): string {
    return applyMirrors(url, this.options.mirrors ?? []);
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
    await link(path, this.pathOf("files", `sha256-${sha256}`)).catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    return sha256;
  }

  private async has({ name, download }: Job): Promise<boolean> {
    const size = await sizeOf(this.pathOf("files", name));
    return size !== undefined && size === (download.size ?? size);
  }

  private async checkSpace(jobs: Job[]): Promise<void> {
    let needed = 0;
    for (const job of jobs) {
      if (await this.has(job)) continue;
      job.tally.total = job.download.size ?? 0;
      job.tally.received = (await sizeOf(this.pathOf("partial", job.name))) ?? 0;
      needed += Math.max(job.tally.total - job.tally.received, 0);
    }
    await requireSpace(this.root, needed, "Downloading");
  }

  /** While another process fetches the same file, its progress is shown as ours. */
  private async lock({ name, download, tally, signal }: Job): Promise<FileLock> {
    const deadline = Date.now() + OTHER_PROCESS_TIMEOUT_MS;
    while (Date.now() < deadline) {
      const lock = await tryLock(this.pathOf("locks", name));
      if (lock) return lock;
      const size = (await sizeOf(this.pathOf("partial", name))) ?? tally.received;
      tally.transferred += Math.max(size - tally.received, 0);
      tally.received = size;
      await sleep(250, undefined, { signal });
    }
    throw new DroidkilnError(
      "BUSY",
      `Another process has been downloading ${withoutSecrets(download.url)} for 12 hours.`,
      "Stop the other droidkiln command; this one will resume its download.",
    );
  }

  private async fetch(job: Job): Promise<string> {
    const lock = await this.lock(job);
    try {
      if (!(await this.has(job))) return await this.download(job);
      job.tally.received = job.tally.total;
      return this.pathOf("files", job.name);
    } finally {
      await lock.release();
    }
  }

  private async download({ name, download, tally, signal, addToLease }: Job): Promise<string> {
    const algorithms: Algorithm[] = download.sha1 ? ["sha1"] : [];
    if (download.sha256 ?? !download.sha1) algorithms.push("sha256");
    const path = this.pathOf("partial", name);
    // A run may have been killed between making the file read-only and moving it.
    await chmod(path, 0o644).catch(() => undefined);
    const partial = await PartialFile.open(path, algorithms);
    try {
      const url = this.mirrored(download.url);
      const options = { folder: this.root, patience: this.patience, tally, signal };
      await transfer({ ...download, url }, partial, options);
      await partial.flush();
    } finally {
      await partial.close();
    }
    const finalName = nameOf({ ...download, sha256: partial.digest("sha256") });
    if (finalName !== name) await addToLease(finalName);
    const target = this.pathOf("files", finalName);
    await chmod(path, 0o444);
    // An equal file that is there already may have links, which must go on counting.
    if ((await sizeOf(target)) === partial.size) await rm(path);
    else await rename(path, target);
    return target;
  }
}
