import { readFileSync } from "node:fs";

/** A process that has ended has none, even before its parent has noticed. */
function statusOf(pid: number): { name: string; parent: number } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [, name, parent] = /\((.*)\) [^Z] (\d+)/s.exec(stat) ?? [];
    return name === undefined ? undefined : { name, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

export const isRunningPulumi = (pid: number): boolean => statusOf(pid)?.name === "pulumi";

/** The nearest Pulumi among this process's ancestors. */
export function pulumiAbove(pid = process.ppid): number | undefined {
  const status = statusOf(pid);
  if (!status) return undefined;
  return status.name === "pulumi" ? pid : pulumiAbove(status.parent);
}
