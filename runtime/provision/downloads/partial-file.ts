import { createHash, type Hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { type FileHandle, open } from "node:fs/promises";
import { MIB } from "../../../schemas/sizes.ts";

export type Algorithm = "sha1" | "sha256";

/** The file of a download under way. It hashes what it holds, and can be read while it grows. */
export class PartialFile {
  size = 0;
  /** How often its content has been thrown away. */
  restarts = 0;
  private hashes = new Map<Algorithm, Hash>();
  private ended = false;
  private readonly changes = new EventEmitter();

  private constructor(private readonly file: FileHandle) {}

  static async open(path: string, algorithms: Algorithm[]): Promise<PartialFile> {
    const partial = new PartialFile(await open(path, "a+", 0o644));
    for (const algorithm of algorithms) partial.hashes.set(algorithm, createHash(algorithm));
    return partial;
  }

  /** Takes in what an earlier run left. */
  async resume(): Promise<void> {
    const buffer = Buffer.allocUnsafe(MIB);
    for (;;) {
      const { bytesRead } = await this.file.read(buffer, 0, MIB, this.size);
      if (bytesRead === 0) return;
      this.count(buffer.subarray(0, bytesRead));
    }
  }

  async append(chunk: Buffer): Promise<void> {
    await this.file.appendFile(chunk);
    this.count(chunk);
  }

  private count(chunk: Buffer): void {
    for (const hash of this.hashes.values()) hash.update(chunk);
    this.size += chunk.length;
    this.changes.emit("change");
  }

  async restart(): Promise<void> {
    if (this.size > 0) this.restarts += 1;
    this.size = 0;
    for (const algorithm of this.hashes.keys()) this.hashes.set(algorithm, createHash(algorithm));
    this.changes.emit("change");
    await this.file.truncate(0);
  }

  digest(algorithm: Algorithm): string | undefined {
    return this.hashes.get(algorithm)?.copy().digest("hex");
  }

  /** Waits until the file is longer than `position`. False if it never will be, or has restarted. */
  async grownPast(position: number): Promise<boolean> {
    while (this.size <= position && !this.ended && this.restarts === 0) {
      await once(this.changes, "change");
    }
    return this.size > position && this.restarts === 0;
  }

  /** Makes the content safe from a power cut. */
  flush(): Promise<void> {
    return this.file.datasync();
  }

  async close(): Promise<void> {
    this.ended = true;
    this.changes.emit("change");
    await this.file.close();
  }
}
