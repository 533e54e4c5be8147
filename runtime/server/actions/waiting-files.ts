// Files on their way in or out. A remote caller knows them by id alone, never by a path.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, mkdtemp, open, rename, rmdir, type FileHandle } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Upload } from "../../../schemas/actions/files.ts";
import {
  actionLimits,
  fileReference,
  FILES_PATH,
  parseFileReference,
  plainFileName,
} from "../../../schemas/actions/protocol.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatBytes } from "../../../schemas/sizes.ts";
import type { ActionCall } from "../../actions/contract.ts";
import type { FileExchange } from "../../client/runner-caller.ts";
import { remove } from "../../host/files.ts";
import { requireSpace } from "../../host/free-space.ts";
import { limitReached } from "../limits.ts";

/** The guest's disks lie on the same file system, and must not be the ones to find it full. */
const SPARE_BYTES = 64 * 1024 ** 2;

interface Waiting {
  path: string;
  uploadedBytes: number;
  expiry: NodeJS.Timeout;
}

export class WaitingFiles implements FileExchange {
  readonly #folder: string;
  readonly #waiting = new Map<string, Waiting>();
  #uploadedBytes = 0;
  #emptied: Promise<void> | undefined;

  /** Whatever an earlier server left in `folder` is removed. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  async folder(): Promise<string> {
    await (this.#emptied ??= remove(this.#folder));
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    return this.#folder;
  }

  /** Returns the reference that stands for the file in arguments. */
  async upload(
    name: string,
    chunks: AsyncIterable<Buffer> | Buffer[],
    declaredBytes: number,
    signal: AbortSignal,
  ): Promise<string> {
    const folder = await this.folder();
    let [reserved, received] = [0, 0];
    const reserve = async (bytes: number): Promise<void> => {
      if (this.#uploadedBytes + bytes > actionLimits.uploadBytes) {
        const message = `Uploads may hold ${formatBytes(actionLimits.uploadBytes)} together.`;
        throw new DroidkilnError("BODY_TOO_LARGE", message, "Send less.");
      }
      this.#uploadedBytes += bytes;
      reserved += bytes;
      await requireSpace(folder, bytes + SPARE_BYTES, "The upload");
    };
    async function* counted(): AsyncIterable<Buffer> {
      for await (const chunk of chunks) {
        while (reserved < received + chunk.length) await reserve(SPARE_BYTES / 4);
        received += chunk.length;
        yield chunk;
      }
    }
    const path = await this.#newPath(name);
    try {
      await reserve(declaredBytes);
      await pipeline(counted(), createWriteStream(path), { signal });
      return this.#keep(path, reserved);
    } catch (error) {
      this.#uploadedBytes -= reserved;
      await remove(dirname(path));
      throw error;
    }
  }

  async receive(upload: Upload, call: ActionCall): Promise<string> {
    const given = typeof upload === "string" ? upload : "";
    const inline = /^data:[^,]*;base64,/.exec(given);
    const content = inline && Buffer.from(given.slice(inline[0].length), "base64");
    const path = this.#take(
      content ? await this.upload("file", [content], content.length, call.signal) : given,
    );
    const folder = join(await call.scratch(), basename(dirname(path)));
    await rename(dirname(path), folder);
    return join(folder, basename(path));
  }

  async offer(made: string): Promise<string> {
    const path = await this.#newPath(made);
    await rename(made, path);
    return this.#keep(path, 0);
  }

  /** The file is gone from the disk once the handle is closed. */
  async download(reference: string): Promise<FileHandle> {
    const path = this.#take(reference);
    return open(path).finally(() => remove(dirname(path)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#waiting.keys()].map((id) => this.#drop(id)));
    await rmdir(this.#folder).catch(() => undefined);
  }

  async #newPath(name: string): Promise<string> {
    if (this.#waiting.size >= actionLimits.waitingFiles)
      throw limitReached(`${actionLimits.waitingFiles} files to wait`);
    return join(await mkdtemp(join(await this.folder(), "file-")), plainFileName(name));
  }

  #keep(path: string, uploadedBytes: number): string {
    const id = randomUUID();
    const expire = (): void => void this.#drop(id).catch(() => undefined);
    const expiry = setTimeout(expire, actionLimits.unclaimedMs).unref();
    this.#waiting.set(id, { path, uploadedBytes, expiry });
    return fileReference(id, basename(path));
  }

  #release(id: string): string | undefined {
    const { path, uploadedBytes = 0, expiry } = this.#waiting.get(id) ?? {};
    this.#waiting.delete(id);
    this.#uploadedBytes -= uploadedBytes;
    clearTimeout(expiry);
    return path;
  }

  async #drop(id: string): Promise<void> {
    const path = this.#release(id);
    if (path) await remove(dirname(path));
  }

  #take(reference: string): string {
    const path = this.#release(parseFileReference(reference)?.id ?? "");
    if (path) return path;
    throw new DroidkilnError(
      "TRANSFER_NOT_FOUND",
      `No file waits as "${reference.slice(0, 120)}". This server opens no path or URL for a caller.`,
      `Send the content with \`PUT /${FILES_PATH}NAME\` and give the answer's \`file\`, which works once.`,
    );
  }
}
