// Pulumi's search order is in sdk/go/common/workspace/plugins.go of pulumi/pulumi.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { run } from "../../runtime/host/run.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { findProgram, isExecutable } from "./find-program.ts";
import { goArch } from "./pulumi-install.ts";
import type { Pulumi } from "./pulumi.ts";

const commandPlugin = "pulumi-resource-command";
const languageHost = "pulumi-language-nodejs";

/** The engine wants the plugin of the very SDK version that the program loads. */
function commandPluginVersion(): string {
  const load = createRequire(import.meta.url);
  return (load("@pulumi/command/package.json") as { version: string }).version;
}

/** Plain `pulumi up` needs the language host; `droidkiln build` does not. */
export function hasLanguageHost({ binDir }: Pulumi): boolean {
  const besideCli = join(dirname(realpathSync(join(binDir, "pulumi"))), languageHost);
  return findProgram(languageHost) !== undefined || isExecutable(besideCli);
}

export function hasCommandPlugin(): boolean {
  if (findProgram(commandPlugin)) return true;
  // Pulumi takes the home folder from the user database, not from HOME.
  const chosenHome = process.env.PULUMI_HOME ?? "";
  const home = chosenHome === "" ? join(userInfo().homedir, ".pulumi") : chosenHome;
  const folder = join(home, "plugins", `resource-command-v${commandPluginVersion()}`);
  return isExecutable(join(folder, commandPlugin)) && !existsSync(`${folder}.partial`);
}

export async function ensureCommandPlugin(
  { binDir }: Pulumi,
  say: (line: string) => void,
): Promise<void> {
  if (hasCommandPlugin()) return;
  const version = commandPluginVersion();
  const install = ["plugin", "install", "resource", "command", version];
  const pulumi = join(binDir, "pulumi");
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  say(`Downloading Pulumi's command plugin, version ${version}.`);
  await run(pulumi, install, { env, timeoutMs: 600_000 }).catch((error: unknown) => {
    const archive = `${commandPlugin}-v${version}-${process.platform}-${goArch(process.arch)}.tar.gz`;
    throw new DroidkilnError(
      "PLUGIN_UNAVAILABLE",
      `Pulumi's command plugin could not be downloaded: ${messageOf(error).split("\n").at(-1) ?? ""}`,
      `Fetch https://github.com/pulumi/pulumi-command/releases/download/v${version}/${archive} ` +
        `elsewhere and run \`${pulumi} ${install.join(" ")} --file ${archive}\`, ` +
        `or put ${commandPlugin} on PATH.`,
    );
  });
}
