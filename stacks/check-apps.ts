import { basename } from "node:path";
import { baseOf, platformOf, requireFit } from "../schemas/apk/fit.ts";
import { inspectApk } from "../schemas/apk/inspect.ts";
import type { ApkNeeds, Lock } from "../schemas/generated/lock.ts";
import { withoutSecrets } from "../schemas/mirrors.ts";
import type { LoadedSpec } from "../schemas/spec/load.ts";
import type { Source } from "../schemas/spec/sources.ts";

/** Refuses an app that cannot run on the spec's system, before anything is downloaded or booted. */
export function checkApps({ contents, machine }: LoadedSpec, lock: Lock): void {
  const labelOf = (source: Source): string =>
    "path" in source ? basename(source.path) : withoutSecrets(source.url);
  const needsOf = (source: Source): ApkNeeds | undefined =>
    "path" in source
      ? inspectApk(source.path, labelOf(source))
      : lock.downloads.find(({ url }) => url === source.url)?.apk;
  // Of two entries for one package, only the later is installed.
  const apps = new Map<string, { apks: ApkNeeds[]; label: string }>();
  for (const { apks: sources } of contents.apps) {
    const apks = sources.flatMap((source) => needsOf(source) ?? []);
    const label = sources.map(labelOf).join(", ");
    if (apks.length === sources.length) apps.set(baseOf(apks, label).package, { apks, label });
  }
  const platform = platformOf(machine.system, contents.armBridge !== undefined);
  for (const { apks, label } of apps.values()) requireFit(apks, label, platform);
}
