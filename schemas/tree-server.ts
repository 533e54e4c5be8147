import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The UiAutomator2 server's two APKs, in their npm package. Throws where that is not installed. */
export function treeServerApks(): string[] {
  const load = createRequire(import.meta.url);
  // The package's own exports would name the bundle's folder.
  const manifest = load.resolve("appium-uiautomator2-server/package.json");
  const { version } = load(manifest) as { version: string };
  return [`v${version}`, "debug-androidTest"].map((suffix) =>
    join(dirname(manifest), "apks", `appium-uiautomator2-server-${suffix}.apk`),
  );
}
