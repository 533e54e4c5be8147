import { pruneHome } from "../../runtime/provision/prune.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import type { Outcome } from "../cli/outcome.ts";

export async function prune(
  images: string[],
  { all, dryRun }: { all?: boolean; dryRun?: boolean },
): Promise<Outcome> {
  const result = await pruneHome(homeFolder(), { images, all, dryRun });
  const lines = [
    ...result.removed.map((path) => `${dryRun ? "would remove" : "removed"} ${path}`),
    ...result.inUse.map((path) => `kept ${path}: a device or a build is using it`),
    dryRun
      ? `At least ${formatBytes(result.bytes)} would be freed.`
      : `${formatBytes(result.bytes)} freed.`,
  ];
  return { json: result, text: lines.join("\n"), no: images.length > 0 && result.inUse.length > 0 };
}
