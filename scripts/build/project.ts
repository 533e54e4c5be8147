import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../runtime/host/file-lock.ts";
import { writeWhole } from "../../runtime/host/files.ts";

/** Makes `folder` a Pulumi project for inline programs. Several may share one passphrase. */
export async function ensureProject(
  folder: string,
  name: string,
  passphraseFile: string,
): Promise<void> {
  const projectFile = join(folder, "Pulumi.yaml");
  if (existsSync(projectFile)) return;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await withLock(`${passphraseFile}.lock`, { timeoutMs: 60_000 }, async () => {
    if (!existsSync(passphraseFile))
      await writeWhole(passphraseFile, randomBytes(32).toString("hex"), 0o600);
    await writeWhole(projectFile, `name: ${name}\nruntime: nodejs\n`);
  });
}
