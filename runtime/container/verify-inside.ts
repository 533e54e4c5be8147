// The part of an image's verification that runs in its container.
import { join } from "node:path";
import type { Manifest, Verification } from "../../schemas/generated/manifest.ts";
import { readManifest } from "../provision/images.ts";
import { verifyBundle } from "../verification/verify.ts";
import { paths } from "./layout.ts";

export const REPORTS = join(paths.home, "reports");

export interface Verified {
  manifest: Manifest;
  result: Verification;
}

export async function verifyInside(
  { bootTimeoutMs }: { bootTimeoutMs?: number },
  report: (line: string) => void,
): Promise<Verified> {
  const result = await verifyBundle(paths.image, {
    home: paths.home,
    evidenceFolder: REPORTS,
    screenshotFile: join(REPORTS, "screenshot.png"),
    bootTimeoutMs,
    report,
  });
  return { manifest: readManifest(paths.image), result };
}
