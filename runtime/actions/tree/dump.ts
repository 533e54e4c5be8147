import { randomUUID } from "node:crypto";
import type { AdbClient } from "../../android/adb-client.ts";
import { treeUnavailable } from "./errors.ts";

/** Android's own way to read the tree: it starts a VM, and waits for a second of quiet. */
export async function dumpTree(guest: AdbClient): Promise<string> {
  // A failed dump ends with status 0 and leaves an older file, so each has a new name.
  const file = `/data/local/tmp/droidkiln-${randomUUID()}.xml`;
  const { stdout, stderr } = await guest.shell(
    `uiautomator dump ${file} >&2; cat ${file} 2>/dev/null; rm -f ${file}`,
  );
  if (stdout.includes("<hierarchy")) return stdout.toString();
  const said = stderr.trim().split("\n")[0]?.replace(/\.$/, "") ?? "";
  throw treeUnavailable(
    `\`uiautomator dump\` failed${said && ` (${said})`}`,
    said.includes("idle state")
      ? "The screen never stands still. `droidkiln setup` installs a server that does not wait for that."
      : "The screen may be off, or another tool or test may be using UiAutomator.",
  );
}
