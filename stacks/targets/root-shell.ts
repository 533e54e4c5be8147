import { SYSTEM_PATH } from "../../schemas/vm.ts";
import type { SshConnection } from "./build-host.ts";
import { execHere, type Exec } from "./exec.ts";
import { SshLink, type SshLinkOptions } from "./ssh-link.ts";

/** Long enough for a laptop to change networks, or for the host to reboot. */
const PATIENCE_MS = 10 * 60_000;

export interface RootShell {
  /** The words that make a command root's. */
  prefix: string[];
  exec: Exec;
  link?: SshLink;
}

/** Root on a VM, or with no connection on this machine. A command that is cut off is run again. */
export function rootShell(connection?: SshConnection, options?: SshLinkOptions): RootShell {
  const isRoot = connection ? connection.user === "root" : process.getuid?.() === 0;
  const prefix = [...(isRoot ? [] : ["sudo", "-n"]), "env", "-C", "/", `PATH=${SYSTEM_PATH}`];
  const link = connection && new SshLink(connection, { patienceMs: PATIENCE_MS, ...options });
  const exec: Exec = (words, how) =>
    link ? link.exec([...prefix, ...words], how) : execHere([...prefix, ...words], how);
  return { prefix, exec, link };
}
