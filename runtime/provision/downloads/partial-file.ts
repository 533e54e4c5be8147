import { createHash, type Hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { type FileHandle, open } from "node:fs/promises";
import { MIB } from "../../../schemas/sizes.ts";
import { makeRoomForBuffers } from "../../host/buffer-room.ts";

export type Algorithm = "sha1" | "sha256";

export interface GrowingFile {
  /** Waits for enough bytes to fill `into`, and returns the part filled: less only at the end. */
  read(position: number, into: Buffer): Promise<Buffer>;
}

export async function readAt(file: FileHandle, position: number, into: Buffer): Promise<Buffer> {
  return into.subarray(0, (await file.read(into, 0, into.length, position)).bytesRead);
}

/** The file of a download under way. It hashes what it holds, and can be read while it grows. */
export class PartialFile implements GrowingFile {
  size = 0;
  /** Some content has been thrown away. */
  restarted = false;
  private hashes = new Map<Algorithm, Hash>();
  private outcome?: "complete" | "failed";
  private readonly changes = new EventEmitter();
  private readonly giveBackRoom = makeRoomForBuffers();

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
    this.restarted ||= this.size > 0;
    this.size = 0;
    for (const algorithm of this.hashes.keys()) this.hashes.set(algorithm, createHash(algorithm));
    this.changes.emit("change");
    // After any truncation, ext4 writes the whole file out on close.
    if ((await this.file.stat()).size > 0) await this.file.truncate(0);
  }

  digest(algorithm: Algorithm): string | undefined {
    return this.hashes.get(algorithm)?.copy().digest("hex");
  }

  async read(position: number, into: Buffer): Promise<Buffer> {
    const isSpoiled = (): boolean => this.restarted || this.outcome === "failed";
    while (this.size < position + into.length && !this.outcome && !isSpoiled()) {
      await once(this.changes, "change");
    }
    if (isSpoiled()) throw new Error("The download has failed or started again.");
    return readAt(this.file, position, into);
  }

  end(outcome: "complete" | "failed"): void {
    this.outcome = outcome;
    this.changes.emit("change");
  }

  /** Makes the content safe from a power cut. */
  flush(): Promise<void> {
    return this.file.datasync();
  }

  close(): Promise<void> {
    this.giveBackRoom();
    return this.file.close();
  }
}
