import { execFileSync } from "node:child_process";
import { existsSync, renameSync, statSync } from "node:fs";

function tar(...args: string[]): void {
  try {
    execFileSync("tar", ["--warning=none", ...args]);
  } catch (error) {
    // Status 1 says that a file changed while it was read, which a running guest may do.
    if ((error as { status?: number }).status !== 1) throw error;
  }
}

/** A disk image of the emulator's, which here is a tar file that the guest gets a copy of. */
export class Disk {
  constructor(
    private readonly file: string,
    private readonly root: string,
    private readonly readOnly = false,
  ) {}

  get isEmpty(): boolean {
    return !existsSync(this.file) || statSync(this.file).size === 0;
  }

  load(): void {
    if (!this.isEmpty) tar("-xpf", this.file, "--no-same-owner", "-C", this.root);
  }

  /** Replaces the disk's content with one folder of the guest. */
  save(folder: string): void {
    if (this.readOnly) return;
    this.copy(folder, `${this.file}.new`);
    renameSync(`${this.file}.new`, this.file);
  }

  copy(folder: string, to: string): void {
    tar("--ignore-failed-read", "-cf", to, "-C", this.root, folder);
  }

  /** Adds one file, and nothing else that has changed. */
  append(path: string): void {
    if (!this.readOnly) tar("-rf", this.file, "-C", this.root, `.${path}`);
  }
}
