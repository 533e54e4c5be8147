import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { join as shellWords } from "shlex";
import type { SshArgs } from "../../../stacks/targets/ssh-settings.ts";
import { keptFolder } from "./names.ts";

const UNTIL = "It ends at the build's deadline, with the next build, or by `droidkiln prune`.";

/** Writes the keys to a kept VM, and says how to reach it. */
export async function describeKept(owner: string, ssh: SshArgs | undefined): Promise<string> {
  if (!ssh) return `The builder is kept, but takes no login at this step. ${UNTIL}`;
  const folder = keptFolder(owner);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const [key, knownHosts] = [join(folder, "key"), join(folder, "known_hosts")];
  await writeFile(key, ssh.privateKey ?? "", { mode: 0o600 });
  await writeFile(knownHosts, `* ${ssh.hostKey ?? ""}\n`);
  const check = `UserKnownHostsFile=${JSON.stringify(knownHosts)}`;
  const command = shellWords(["ssh", "-i", key, "-o", check, `ssh://${ssh.host}`]);
  return `The VM is kept: \`${command}\`. ${UNTIL}`;
}
