import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives `work` an environment in which no test can touch the user's own images or stacks. */
export async function withScratchState<T>(work: (env: NodeJS.ProcessEnv) => Promise<T>) {
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-"));
  try {
    return await work({
      ...process.env,
      DROIDKILN_HOME: join(folder, "home"),
      PULUMI_BACKEND_URL: `file://${folder}`,
      PULUMI_CONFIG_PASSPHRASE: "",
      PULUMI_SKIP_UPDATE_CHECK: "true",
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
