import { run } from "../host/run.ts";

/** Unlike Node's copy, cp keeps holes. Links stay links, and blocks are shared where they can be. */
export async function copyWritable(sources: string[], target: string): Promise<void> {
  const flags = ["--recursive", "--reflink=auto", "--no-preserve=mode"];
  await run("cp", [...flags, "--", ...sources, target], { timeoutMs: 1_800_000 });
}
