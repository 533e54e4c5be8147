import { chmod, mkdir, rename, rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { withoutSecrets } from "../../../schemas/mirrors.ts";
import { type FileLock, tryLock } from "../../host/file-lock.ts";
import { type Layout, nameOf, sizeOf } from "./layout.ts";
import type { AddToLease } from "./leases.ts";
import { type Algorithm, type GrowingFile, PartialFile } from "./partial-file.ts";
import type { Tally } from "./progress.ts";
import type { Patience } from "./retry.ts";
import { type Download, transfer } from "./transfer.ts";

/** Turns one archive into a tree, in a scratch folder of its own. */
export interface Unpacker {
  /** Works ahead on bytes that are not verified yet. Never rejects. */
  preview(archive: GrowingFile): Promise<void>;
  /** Returns the finished tree. `usePreview` says that `preview` saw the verified bytes. */
  finish(archive: string, usePreview: boolean): Promise<string>;
}

export interface Unpacking {
  create(scratch: string, download: Download): Unpacker;
  /** Estimates a tree's bytes on disk from its archive's. */
  expansion: number;
}

export interface JobContext {
  layout: Layout;
  patience: Patience;
  signal: AbortSignal;
  addToLease: AddToLease;
  /** Without it, the result is the file itself. */
  unpacking?: Unpacking;
}

const OTHER_PROCESS_TIMEOUT_HOURS = 12;

/** Brings one download into the store. */
export class Job {
  readonly tally: Tally = { received: 0, total: 0, transferred: 0 };
  private readonly file: string;
  private readonly partial: string;
  private readonly tree: string;

  /** Mirrors are already applied to `download`. */
  constructor(
    readonly name: string,
    private readonly download: Download,
    private readonly context: JobContext,
  ) {
    this.file = context.layout.path("files", name);
    this.partial = context.layout.path("partial", name);
    this.tree = context.layout.path("unpacked", name);
  }

  /** Sets the tally, and returns the disk space that is still needed. */
  async plan(): Promise<number> {
    if (await this.isDone()) return 0;
    const size = this.download.size ?? 0;
    const forTree = size * (this.context.unpacking?.expansion ?? 0);
    if (await this.hasFile()) return forTree;
    this.tally.total = size;
    this.tally.received = (await sizeOf(this.partial)) ?? 0;
    return forTree + Math.max(size - this.tally.received, 0);
  }

  async run(): Promise<string> {
    const { unpacking } = this.context;
    const lock = await this.lock();
    try {
      if (!(await this.isDone())) return await (unpacking ? this.unpack(unpacking) : this.keep());
      this.tally.received = this.tally.total;
      return unpacking ? this.tree : this.file;
    } finally {
      await lock.release();
    }
  }

  private async hasFile(): Promise<boolean> {
    const size = await sizeOf(this.file);
    return size !== undefined && size === (this.download.size ?? size);
  }

  private async isDone(): Promise<boolean> {
    return this.context.unpacking ? (await sizeOf(this.tree)) !== undefined : this.hasFile();
  }

  /** While another process fetches the same file, its progress is shown as ours. */
  private async lock(): Promise<FileLock> {
    const { layout, signal } = this.context;
    const deadline = Date.now() + OTHER_PROCESS_TIMEOUT_HOURS * 3600_000;
    while (Date.now() < deadline) {
      const lock = await tryLock(layout.path("locks", this.name));
      if (lock) return lock;
      const size = (await sizeOf(this.partial)) ?? this.tally.received;
      this.tally.transferred += Math.max(size - this.tally.received, 0);
      this.tally.received = size;
      await sleep(250, undefined, { signal });
    }
    throw new DroidkilnError(
      "BUSY",
      `Another process has been downloading ${withoutSecrets(this.download.url)} for ${OTHER_PROCESS_TIMEOUT_HOURS} hours.`,
      "Stop the other droidkiln command; this one will resume its download.",
    );
  }

  /** Fills the partial file and verifies it. `follow` runs meanwhile. */
  private async receive(follow?: (file: GrowingFile) => Promise<void>): Promise<PartialFile> {
    const { download, tally } = this;
    const { layout, patience, signal, unpacking } = this.context;
    const algorithms: Algorithm[] = download.sha1 ? ["sha1"] : [];
    if (download.sha256 ?? !download.sha1) algorithms.push("sha256");
    // A run may have been killed between making the file read-only and moving it.
    await chmod(this.partial, 0o644).catch(() => undefined);
    const partial = await PartialFile.open(this.partial, algorithms);
    const following = follow?.(partial);
    try {
      await transfer(download, partial, { folder: layout.root, patience, tally, signal });
      partial.end("complete");
      if (!unpacking) await partial.flush();
      return partial;
    } catch (error) {
      partial.end("failed");
      throw error;
    } finally {
      await following;
      await partial.close();
    }
  }

  private async keep(): Promise<string> {
    const received = await this.receive();
    const name = nameOf({ ...this.download, sha256: received.digest("sha256") });
    if (name !== this.name) await this.context.addToLease(name);
    const target = this.context.layout.path("files", name);
    await chmod(this.partial, 0o444);
    // An equal file that is there already may have links, which must go on counting.
    if ((await sizeOf(target)) === received.size) await rm(this.partial);
    else await rename(this.partial, target);
    return target;
  }

  /** The archive is not kept: its tree serves every later build. */
  private async unpack(unpacking: Unpacking): Promise<string> {
    const scratch = `${this.partial}.scratch`;
    await rm(scratch, { recursive: true, force: true });
    await mkdir(scratch);
    try {
      const unpacker = unpacking.create(scratch, this.download);
      const received = (await this.hasFile())
        ? undefined
        : await this.receive((file) => unpacker.preview(file));
      const archive = received ? this.partial : this.file;
      await rename(await unpacker.finish(archive, received?.restarted === false), this.tree);
      await rm(this.partial, { force: true });
      return this.tree;
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}
