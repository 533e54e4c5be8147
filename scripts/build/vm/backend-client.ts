import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import type { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { missingProgram } from "../../../runtime/host/run.ts";
import type { Backend } from "../../../schemas/backend.ts";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";
import { keyOf } from "../../../schemas/hash.ts";
import { homeFolder } from "../../../schemas/home.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { findPulumi } from "../../setup/pulumi.ts";
import { openWorkspace } from "../automation.ts";
import { ensureProject } from "../project.ts";

/** The Pulumi project of all builders and kept images. */
export const VM_PROJECT = "droidkiln-vm";
const CLI_TIMEOUT_MS = 300_000;

export interface Deployment {
  secrets_providers?: { type: string; state?: { url?: string } };
  resources?: { urn: string; type: string; outputs?: Record<string, unknown> }[];
}

/** Stands in for a passphrase that the user types at a prompt, which no child process can know. */
const ownPassphrase = (): string => join(homeFolder(), "vm", "passphrase");

/** Pulumi's CLI on one backend, in the project of the inner stacks. */
export class BackendClient {
  readonly folder: string;
  readonly #env: Record<string, string | undefined>;
  #workspace: Promise<LocalWorkspace> | undefined;

  private constructor(readonly backend: Backend) {
    const { PULUMI_CONFIG_PASSPHRASE, PULUMI_CONFIG_PASSPHRASE_FILE } = process.env;
    const { url, passphraseFile } = backend;
    this.folder = join(homeFolder(), "vm", "stacks", keyOf([url]));
    this.#env = {
      PULUMI_BACKEND_URL: url,
      PULUMI_CONFIG_PASSPHRASE: passphraseFile ? undefined : PULUMI_CONFIG_PASSPHRASE,
      PULUMI_CONFIG_PASSPHRASE_FILE:
        passphraseFile ?? (PULUMI_CONFIG_PASSPHRASE_FILE || ownPassphrase()),
      // A stack that another machine made has no config file here.
      PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
      DROIDKILN_HOME: homeFolder(),
      DROIDKILN_DIST: packagePath("dist"),
    };
  }

  static async open(backend: Backend): Promise<BackendClient> {
    // `droidkiln build` may have a Pulumi of its own. Automation API looks only on our own PATH.
    const folders = [process.env.PATH, findPulumi()?.binDir, dirname(process.execPath)];
    process.env.PATH = [...new Set(folders.flatMap((list) => list?.split(delimiter) ?? []))].join(
      delimiter,
    );
    const client = new BackendClient(backend);
    await ensureProject(client.folder, VM_PROJECT, ownPassphrase());
    return client;
  }

  workspace(): Promise<LocalWorkspace> {
    // An undefined value takes the variable away.
    const envVars = this.#env as Record<string, string>;
    return (this.#workspace ??= openWorkspace({ workDir: this.folder, envVars }));
  }

  /** For what Automation API would do with secrets on a command line, or would decrypt them for. */
  run(args: string[], stdin = ""): Promise<string> {
    const env = { ...process.env, ...this.#env };
    const options = { cwd: this.folder, env, timeout: CLI_TIMEOUT_MS, maxBuffer: 2 ** 29 };
    return new Promise((resolve, reject) => {
      const cli = execFile("pulumi", ["--non-interactive", ...args], options, (error, out, err) => {
        if (!error) return resolve(out);
        if (codeOf(error) === "ENOENT") return reject(missingProgram("pulumi"));
        const message = `\`pulumi ${args.slice(0, 2).join(" ")}\` failed: ${err.trim().slice(-1000)}`;
        const hint =
          "Check your login to the backend, and its passphrase. `droidkiln doctor` checks its stacks.";
        reject(new DroidkilnError("PULUMI_FAILED", message, hint));
      });
      cli.stdin?.on("error", () => undefined).end(stdin);
    });
  }

  /** The names of our project's stacks, or of every project's, as `--stack` takes them. */
  async list(scope: "ours" | "all"): Promise<string[]> {
    const listing = await this.run([
      "stack",
      "ls",
      "--json",
      ...(scope === "all" ? ["--all"] : []),
    ]);
    return (JSON.parse(listing) as { name: string }[]).map(({ name }) => name);
  }

  /** Secrets stay encrypted. */
  async stateOf(stack: string): Promise<Deployment> {
    const exported = await this.run(["stack", "export", "--stack", stack]);
    return (JSON.parse(exported) as { deployment: Deployment | null }).deployment ?? {};
  }
}

export function shortName(stack: string): string {
  return stack.split("/").at(-1) ?? "";
}
