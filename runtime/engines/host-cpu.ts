import { readFile } from "node:fs/promises";
import { keyOf } from "../../schemas/hash.ts";

/** What a guest under KVM sees of this host's CPU: its model and its features. */
export async function hostCpu(): Promise<string> {
  const text = await readFile("/proc/cpuinfo", "utf8");
  const field = (name: string): string =>
    new RegExp(`^${name}\\s*: (.*)$`, "m").exec(text)?.[1] ?? "";
  return `${field("model name")} under KVM, features ${keyOf(field("flags")).slice(0, 8)}`;
}
