import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { verifyImage } from "../runtime/container/verify.ts";
import { remove, writeJson } from "../runtime/host/files.ts";
import { findImage } from "../runtime/provision/images.ts";
import { junitReport } from "../runtime/verification/junit.ts";
import { verifyBundle } from "../runtime/verification/verify.ts";
import { usesKvm } from "../schemas/emulator-flags.ts";
import { homeFolder } from "../schemas/home.ts";
import { formatDuration, optionalDuration } from "../schemas/sizes.ts";
import { RUNTIME_BUNDLE } from "../stacks/targets/bundles.ts";
import { table, type Outcome } from "./cli/outcome.ts";
import { StatusLine } from "./cli/status-line.ts";

/** `droidkiln verify`: boots a fresh device from an image and checks it against its spec. */
export async function verifyBoot(
  reference: string,
  options: { out?: string; bootTimeout?: string },
): Promise<Outcome> {
  const home = homeFolder();
  const bootTimeoutMs = optionalDuration(options.bootTimeout);
  const { folder, manifest } = await findImage(home, reference);
  const out = resolve(options.out ?? join(home, "reports", manifest.id));
  const [jsonFile, junitFile, screenshotFile] = [
    join(out, "verification.json"),
    join(out, "junit.xml"),
    join(out, "screenshot.png"),
  ];
  await mkdir(out, { recursive: true });
  // An older run's report must not pass for this one's.
  await Promise.all([jsonFile, junitFile, screenshotFile].map(remove));

  const status = new StatusLine();
  const report = (line: string): void => status.update(line);
  const common = { bootTimeoutMs, report };
  const verifying =
    manifest.target === "docker"
      ? verifyImage(folder, {
          ...common,
          runtimeFile: RUNTIME_BUNDLE,
          reportFolder: out,
          withKvm: usesKvm(manifest.machine),
        }).then((verified) => verified.result)
      : verifyBundle(folder, { ...common, home, evidenceFolder: out, screenshotFile });
  const result = await verifying.finally(() => status.clear());
  await writeJson(jsonFile, result);
  await writeFile(junitFile, junitReport(result));

  const rows = result.checks.map(({ status: verdict, name, detail }) => [verdict, name, detail]);
  const summary = `${manifest.id} ${result.passed ? "passed" : "FAILED"} in ${formatDuration(result.seconds * 1000)}. The reports are in ${out}.`;
  return { json: result, text: `${table(rows)}\n${summary}`, no: !result.passed };
}
