import { existsSync } from "node:fs";
import { rename, symlink } from "node:fs/promises";
import { VM_USER, vmPaths } from "../../schemas/vm.ts";
import { remove, writeWhole } from "../host/files.ts";
import { run } from "../host/run.ts";
import { hostPaths, NETWORK_USER } from "./layout.ts";
import { RESOLVER_FILE } from "./network.ts";

/** The bundle that runs now. */
export const thisRuntime = (): string => process.argv[1] ?? "";

export async function idsOf(user: string): Promise<{ uid: number; gid: number }> {
  const [, , uid, gid] = (await run("getent", ["passwd", user])).split(":");
  return { uid: Number(uid), gid: Number(gid) };
}

export async function relink(target: string, path: string): Promise<void> {
  await remove(`${path}.new`);
  await symlink(target, `${path}.new`);
  await rename(`${path}.new`, path);
}

/** Adds what every stage needs: two users with no login, a home, and the `droidkiln-vm` command. */
export async function prepareHost(): Promise<void> {
  const users = ["g kvm", `u ${VM_USER} - - ${vmPaths.home}`, `u ${NETWORK_USER}`];
  await run("systemd-sysusers", ["--inline", ...users]);
  await run("install", ["-d", "-m", "700", "-o", VM_USER, "-g", VM_USER, vmPaths.home]);
  // They were copied with root's own umask.
  await run("chmod", ["-R", "a+rX", hostPaths.bundles]);
  if (!existsSync(hostPaths.resolver)) await writeWhole(hostPaths.resolver, RESOLVER_FILE);
  // Installed units keep their runtime until the next installation.
  if (!existsSync(hostPaths.installed)) await relink(thisRuntime(), vmPaths.runtime);
  const script = `#!/bin/sh\nexec node ${vmPaths.runtime} vm "$@"\n`;
  await writeWhole(hostPaths.command, script, 0o755);
}
