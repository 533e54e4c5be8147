// The steps of the GitHub Action in action.yml. Inputs come from the environment, so they stay text.
import { existsSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { $ } from "zx";
import { sha256OfFile } from "../../schemas/hash.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { checkoutPath } from "./checkout.ts";
import { droidkilnFolder } from "./droidkiln-command.ts";
import { installPackages, qemuTargetPrograms } from "./system-packages.ts";
import { main, runInForeground, say } from "./terminal.ts";

const variable = (name: string): string => process.env[name] ?? "";

function setOutput(name: string, value: string): Promise<void> {
  return appendFile(variable("GITHUB_OUTPUT"), `${name}=${value}\n`);
}

async function install(): Promise<number> {
  await appendFile(variable("GITHUB_PATH"), `${await droidkilnFolder()}\n`);
  // That file holds the stages' revisions.
  await setOutput("revision", sha256OfFile(checkoutPath("schemas/stages.ts")).slice(0, 12));
  // A hosted runner is ours alone, and its user is not in the kvm group. Any other is left as it is.
  if (variable("RUNNER_ENVIRONMENT") !== "github-hosted" || !existsSync("/dev/kvm")) return 0;
  return runInForeground(["sudo", "--non-interactive", "chmod", "a+rw", "/dev/kvm"]);
}

async function build(): Promise<number> {
  const [cwd, spec, cache] = [
    variable("GITHUB_WORKSPACE"),
    variable("INPUT_SPEC"),
    variable("INPUT_CACHE"),
  ];
  const needsQemu = loadSpec(spec, cwd).machine.engine === "qemu";
  const needsSkopeo = cache.startsWith("oci://");
  await installPackages(
    { ...(needsQemu && qemuTargetPrograms), ...(needsSkopeo && { skopeo: "skopeo" }) },
    say,
  );
  const licenses = variable("INPUT_LICENSES").match(/[^\s,]+/g) ?? [];
  const flags = [
    `--cache-from=${cache}`,
    `--cache-to=${cache}`,
    ...licenses.map((id) => `--accept-license=${id}`),
  ];
  const shell = $({ cwd, nothrow: true, stdio: ["ignore", "pipe", "inherit"] });
  const result = await shell`${checkoutPath("dist/droidkiln.js")} build --json ${flags} -- ${spec}`;
  if (result.ok) await setOutput("image", result.json<{ image: string }>().image);
  else say(result.stdout);
  return result.exitCode ?? 2;
}

await main(([step]) => (step === "install" ? install() : build()));
