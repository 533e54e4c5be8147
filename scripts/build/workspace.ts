import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { homeFolder } from "../../schemas/home.ts";
import { deadAgent } from "../../stacks/targets/ssh-settings.ts";
import { say } from "../cli/outcome.ts";
import { ensureCommandPlugin, ensurePulumi } from "../setup/pulumi.ts";
import { ensureProject } from "./project.ts";

export const PROJECT = "droidkiln-build";

export const workspaceFolder = (): string => join(homeFolder(), "pulumi");

/** The Pulumi project of `droidkiln build`: a file backend, a passphrase and stack configs in `folder`. */
export async function prepareWorkspace(folder: string): Promise<Record<string, string>> {
  // Pulumi would take the home in /etc/passwd, which a service's or a container's user may not have.
  process.env.PULUMI_HOME ||= join(homedir(), ".pulumi");
  const pulumi = await ensurePulumi(say);
  await ensureCommandPlugin(pulumi, say);
  const passphraseFile = join(folder, "passphrase");
  await ensureProject(folder, PROJECT, passphraseFile);
  // A passphrase that the user has set for their own stacks would win over the file.
  delete process.env.PULUMI_CONFIG_PASSPHRASE;
  // The command provider fails on an agent that is gone, even where it has a key.
  if (deadAgent()) delete process.env.SSH_AUTH_SOCK;
  const { NODE_EXTRA_CA_CERTS } = process.env;
  return {
    // Stages run in another folder.
    ...(NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: resolve(NODE_EXTRA_CA_CERTS) }),
    PATH: [process.env.PATH, pulumi.binDir, dirname(process.execPath)].join(delimiter),
    // Pulumi would write each file's metadata in place, and cannot read the state if that was cut off.
    PULUMI_BACKEND_URL: `file://${encodeURI(folder).replace(/[?#]/g, encodeURIComponent)}?metadata=skip`,
    PULUMI_CONFIG_PASSPHRASE_FILE: passphraseFile,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // The state is a cache of claims; its history would only pile up.
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
  };
}
