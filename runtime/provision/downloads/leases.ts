import { appendFile, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { type FileLock, isLocked, tryLock, withLock } from "../../host/file-lock.ts";

/**
 * Tells `prune` which entries running commands need. A lease is a locked file that lists their
 * names, so it ends with its process. Leases change only behind one gate, which `prune` holds.
 */
export class Leases {
  /** At the gate itself, this process would wait for its own turn by polling. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly folder: string) {}

  /** Entries in `names`, and those that `work` adds, stay until it is done. */
  async hold<T>(names: string[], work: (add: AddToLease) => Promise<T>): Promise<T> {
    const { path, lock } = await this.gate(() => this.take(names));
    try {
      return await work((name) => this.gate(() => appendFile(path, `\n${name}`)));
    } finally {
      await lock.release();
    }
  }

  /** No lease is taken or extended while `work` runs. */
  frozen<T>(work: (leased: ReadonlySet<string>) => Promise<T>): Promise<T> {
    return this.gate(async () => {
      const leased: string[] = [];
      for (const name of await readdir(this.folder)) {
        if (!name.startsWith("lease-")) continue;
        const path = join(this.folder, name);
        if (await isLocked(path)) leased.push(...(await readFile(path, "utf8")).split("\n"));
      }
      return work(new Set(leased));
    });
  }

  private async take(names: string[]): Promise<{ path: string; lock: FileLock }> {
    for (let slot = 0; ; slot++) {
      const path = join(this.folder, `lease-${slot}`);
      const lock = await tryLock(path);
      if (!lock) continue;
      await writeFile(path, names.join("\n"));
      return { path, lock };
    }
  }

  private gate<T>(work: () => Promise<T>): Promise<T> {
    return this.inTurn(() => withLock(join(this.folder, "gate"), { timeoutMs: 600_000 }, work));
  }
}

export type AddToLease = (name: string) => Promise<void>;
