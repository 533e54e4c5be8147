// `npm test [-- VITEST ARGS]`: sets this machine up, lints, and runs the tests with no network.
import { cachePath } from "../../scripts/setup/cache.ts";
import { scriptCommand } from "../../scripts/setup/checkout.ts";
import { installPackages } from "../../scripts/setup/system-packages.ts";
import { main, runInForeground, say } from "../../scripts/setup/terminal.ts";
import { buildNodeDisk, canRunNode } from "../long/kubernetes/node-disk.ts";
import { installKubernetesPrograms } from "../long/kubernetes/programs.ts";
import { prepareStandIn } from "../stand-in/environment.ts";
import { standInPackages } from "../stand-in/packages.ts";
import { buildCloudDisk } from "../support/cloud-disk.ts";
import { buildDockerBase, buildVmRoot } from "../support/debian-root.ts";
import { installCua } from "./cua.ts";
import { privateNetwork } from "./namespace.ts";
import { installNewestNode } from "./newest-node.ts";
import { fillNpmCache } from "./npm-cache.ts";
import { testPackages } from "./packages.ts";
import { withScratchState } from "./scratch.ts";

await main(async (args) => {
  const files = args.filter((word) => word.startsWith("test/"));
  const asksFor = (file: string): boolean =>
    files.length > 0
      ? files.some((word) => `test/long/${file}`.startsWith(word))
      : args.includes("long");
  await installPackages({ ...standInPackages, ...testPackages }, say);
  await prepareStandIn();
  // Only root can make them, or start the Docker engine and the machines that use them.
  if (process.arch === "x64" && process.getuid?.() === 0) {
    await buildDockerBase(cachePath());
    await buildVmRoot(cachePath());
    if (["qcow2.test.ts", "qcow2-fleet.test.ts"].some(asksFor)) await buildCloudDisk(cachePath());
  }
  const isEverydayRun = args.length === 0;
  if (isEverydayRun) {
    const status = await runInForeground(["npm", "run", "lint"]);
    if (status !== 0) return status;
  }
  if (asksFor("package.test.ts")) {
    await installNewestNode();
    await fillNpmCache();
  }
  if (asksFor("agent-examples.test.ts")) await installCua();
  if (["api", "capacity", "pods"].some((part) => asksFor(`kubernetes-${part}.test.ts`)))
    await installKubernetesPrograms(say);
  if (asksFor("kubernetes-pods.test.ts") && canRunNode()) await buildNodeDisk();
  const command = [
    ...(await privateNetwork()),
    ...scriptCommand("test/stand-in/run.ts"),
    ...["vitest", "run", ...(isEverydayRun ? ["--project=!long"] : args)],
  ];
  return withScratchState((env) => {
    // No proxy can be reached from the namespace.
    const kept = Object.entries(env).filter(([name]) => !/^(\w+_proxy|INIT_CWD)$/i.test(name));
    return runInForeground(command, { env: Object.fromEntries(kept) });
  });
});
