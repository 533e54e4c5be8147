import { $ } from "zx";
import { installPackages } from "../../setup/system-packages.ts";
import { say } from "../../setup/terminal.ts";

// Its command takes packages only from F-Droid's signed list, and has no system images. So its own
// `install` is called with our URLs, and the system image goes under the name of a platform.
const SCRIPT = `
import sys, sdkmanager
names = ["platforms;android-35", "emulator", "platform-tools"]
for name, url in zip(names, sys.argv[1:]):
    sdkmanager.packages[tuple(name.split(";"))] = url
    sdkmanager.revisions[url] = (1,)
sdkmanager.install(names)
`;

/** Returns a way to install the three archives into `folder` with Debian's sdkmanager. */
export async function debianSdkmanager(
  folder: string,
): Promise<(urls: string[]) => Promise<unknown>> {
  await installPackages({ sdkmanager: "sdkmanager", curl: "curl", unzip: "unzip" }, say);
  // With all three on one file system, it moves what it has unpacked and copies nothing.
  const places = { HOME: folder, TMPDIR: folder, ANDROID_HOME: `${folder}/sdk` };
  const run = $({ env: { ...process.env, ...places, no_proxy: "127.0.0.1" }, quiet: true });
  return (urls) => run`/usr/bin/python3 -c ${SCRIPT} ${urls}`;
}
