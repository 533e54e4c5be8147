import { join } from "node:path";
import { namesIn } from "../host/files.ts";
import type { Guest } from "./guest.ts";
import { requireRoot } from "./root.ts";

export const SYSTEM_STORE = "/system/etc/security/cacerts";
const STAGING = "/data/local/tmp/droidkiln-cacerts";

/**
 * Adds the certificates in `folder` to the system store, the only one that every app trusts. The
 * system is read-only, so a copy is mounted over the store, on every boot.
 */
export async function trustCertificates(guest: Guest, folder: string): Promise<void> {
  const names = await namesIn(folder);
  if (names.length === 0) return;
  await requireRoot(guest, "network.certificates");
  await guest.run(["rm", "-rf", STAGING]);
  await guest.run(["cp", "-r", SYSTEM_STORE, STAGING]);
  for (const name of names) await guest.push(join(folder, name), `${STAGING}/${name}`);
  await guest.run(["mount", "--bind", STAGING, SYSTEM_STORE]);
}
