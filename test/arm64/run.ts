// Builds the stand-in as a phone would: in an arm64 Debian under proot, as an ordinary user.
// Every program of the build is arm64, run by qemu-user. With --host-qemu, QEMU itself is not,
// which spares the guest a second layer of emulation. See docs/termux.md.
//
//   npm run build && npx tsx test/arm64/run.ts [--host-qemu] [COMMAND...]
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { run } from "../../runtime/host/run.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { checkoutPath } from "../../scripts/setup/checkout.ts";
import { main, say } from "../../scripts/setup/terminal.ts";
import { droidkilnFolder } from "../../scripts/setup/droidkiln-command.ts";
import { prepareStandIn, runWithStandIn } from "../stand-in/environment.ts";
import { bundlePlugin } from "../stand-in/pulumi/plugins.ts";
import { arm64Emulator, arm64Pulumi, arm64Root, useHostQemu } from "./root.ts";

/** As proot-distro starts it: hard links are emulated, and the user appears to be root. */
const prootOptions = ["--kill-on-exit", "--link2symlink", "--sysvipc", "-L", "--change-id=0:0"];
const hostPaths = ["/dev", "/proc", "/sys", "/etc/passwd", "/etc/hosts"];

await main(async (given) => {
  const hostQemu = given[0] === "--host-qemu";
  const args = given.slice(hostQemu ? 1 : 0);
  if (process.getuid?.() === 0) {
    throw new DroidkilnError("USAGE", "A phone's user is not root.", "Run it as an ordinary user.");
  }
  const standIn = await prepareStandIn();
  const [pristine, emulator] = [await arm64Root(), await arm64Emulator()];
  const tools = [
    await droidkilnFolder(),
    await bundlePlugin("pulumi-resource-command"),
    await arm64Pulumi(),
  ];
  const root = join(await mkdtemp(cachePath("arm64-run-")), "root");
  await run("cp", ["--archive", "--link", pristine, root]);
  if (hostQemu) await useHostQemu(root);
  process.env.PROOT_L2S_DIR = join(root, ".l2s");
  await mkdir(process.env.PROOT_L2S_DIR);
  const binds = [...hostPaths, checkoutPath(), cachePath("stand-in")];
  const inRoot = (...command: string[]) =>
    runWithStandIn(standIn, [
      ...["proot", ...prootOptions, `--rootfs=${root}`, `--qemu=${emulator}`, "--cwd=/root"],
      ...binds.map((path) => `--bind=${path}`),
      ...["/usr/bin/env", "-u", "PULUMI_BACKEND_URL", "HOME=/root", "DROIDKILN_HOME=/root/state"],
      ...[`PATH=${tools.join(":")}:/usr/bin`, "TMPDIR=/tmp", ...command],
    ]);

  const identify =
    "uname -m && node -p process.arch && qemu-system-x86_64 --version && pulumi version";
  const build = args.length > 0 ? args : ["droidkiln", "build", standIn.spec];
  const status = (await inRoot("sh", "-c", identify)) || (await inRoot(...build));
  if (status === 0) await rm(dirname(root), { recursive: true });
  else say(`The state and logs are in ${root}/root/state.`);
  return status;
});
