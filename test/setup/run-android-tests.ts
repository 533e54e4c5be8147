// `npm run test:android [-- --target=NAME VITEST ARGS]`: the end-to-end tests against real Android and Pulumi's
// official plugins. It downloads gigabytes, and uses the machine's own network.
import { delimiter } from "node:path";
import { installPackages } from "../../scripts/setup/system-packages.ts";
import { main, runInForeground, say } from "../../scripts/setup/terminal.ts";
import { pulumiFolders } from "../stand-in/pulumi/plugins.ts";
import { droidkilnFolder } from "../../scripts/setup/droidkiln-command.ts";
import { testPackages } from "./packages.ts";
import { withScratchState } from "./scratch.ts";

/** The test files of each target. With no `--target=NAME`, all run. */
const filesOfTarget: Record<string, string[]> = {
  "--target=qemu": ["--exclude=**/{docker,vm}-*"],
  "--target=docker": ["/docker-"],
  "--target=kvm-vm": ["/vm-"],
};

await main(async (given) => {
  const args = given.flatMap((word) => filesOfTarget[word] ?? word);
  if (given.includes("--target=kvm-vm") && !process.env.DROIDKILN_TEST_VM_HOST) {
    say("Name the host to install on in DROIDKILN_TEST_VM_HOST, as USER@HOST.");
    return 2;
  }
  process.env.DROIDKILN_OFFICIAL_PLUGINS = "1";
  await installPackages(testPackages, say);
  const folders = [await droidkilnFolder(), ...(await pulumiFolders(say))];
  const PATH = [...folders, process.env.PATH].join(delimiter);
  return withScratchState((env) =>
    runInForeground(["vitest", "run", "--project", "e2e", ...args], {
      env: { ...env, PATH, DROIDKILN_TEST_ANDROID: "1" },
    }),
  );
});
