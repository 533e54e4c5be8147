import { join } from "node:path";
import type { Mirror } from "../../schemas/mirrors.ts";
import { formatProgress } from "./downloads/progress.ts";
import { DownloadStore } from "./downloads/store.ts";

/** Pulumi keeps every line that a command prints. */
const REPORT_EVERY_MS = 1000;

export function openDownloadStore(
  home: string,
  mirrors: Mirror[] = [],
  report?: (line: string) => void,
): DownloadStore {
  let reportedAt = 0;
  return new DownloadStore({
    folder: join(home, "downloads"),
    mirrors,
    onProgress(progress) {
      if (Date.now() - reportedAt < REPORT_EVERY_MS) return;
      reportedAt = Date.now();
      report?.(`downloading ${formatProgress(progress)}`);
    },
  });
}
