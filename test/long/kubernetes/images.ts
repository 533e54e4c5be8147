import { dirname, join } from "node:path";
import { BASE, startDocker } from "../../support/docker.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../../support/project.ts";
import { phone } from "../../support/vm-project.ts";
import { buildNodeDisk } from "./node-disk.ts";

export const IMAGE = "registry.example/phone:1";
export const PAUSE_IMAGE = "registry.example/pause:1";

/** Builds a device with the Docker target. Returns an archive of it and of a pause image. */
export async function buildImages() {
  const engine = await startDocker();
  try {
    const cwd = writeFiles(scratchFolder(), { "phone.yaml": phone });
    const flags = [`--base=${BASE}`, "--boot-timeout=5m", "--accept-license=android-sdk-license"];
    const { location } = await droidkilnJson(["build", "phone.yaml", ...flags], {
      cwd,
      env: engine.env,
    });
    await engine.docker("tag", location, IMAGE);
    const { busybox } = await buildNodeDisk();
    await engine.root("tar", "-cf", join(cwd, "pause.tar"), "-C", dirname(busybox), "busybox");
    const entry = '--change=ENTRYPOINT ["/busybox", "sleep", "inf"]';
    await engine.docker("import", entry, join(cwd, "pause.tar"), PAUSE_IMAGE);
    await engine.docker("save", `--output=${join(cwd, "images.tar")}`, IMAGE, PAUSE_IMAGE);
    return join(cwd, "images.tar");
  } finally {
    await engine.close();
  }
}
