import { isAbsolute } from "node:path";
import * as pulumi from "@pulumi/pulumi";

/** Where relative paths start. An inline program has no project folder, and gets a placeholder. */
export function projectRoot(): string {
  const root = pulumi.runtime.getRootDirectory();
  return isAbsolute(root) ? root : process.cwd();
}
