// What makes one machine differ from another of the same image.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/hash.ts";
import { VM_TARGET } from "../../schemas/vm.ts";
import { namesIn } from "../host/files.ts";
import { run } from "../host/run.ts";
import { hostPaths } from "./layout.ts";
import { systemctl } from "./systemctl.ts";

export const MACHINE_ID = "/etc/machine-id";
const RNDRESEEDCRNG = "0x5207";

export async function hostKeyFiles(): Promise<string[]> {
  const names = (await namesIn("/etc/ssh")).filter((name) => name.startsWith("ssh_host_"));
  return names.map((name) => join("/etc/ssh", name));
}

/** A hash of the machine id and of each public host key, by path. */
export async function readIdentity(): Promise<Record<string, string>> {
  const files = [MACHINE_ID, ...(await hostKeyFiles()).filter((file) => file.endsWith(".pub"))];
  const hash = async (file: string): Promise<[string, string]> => [
    file,
    keyOf((await readFile(file, "utf8")).trim().split(" ").slice(0, 2)),
  ];
  return Object.fromEntries(await Promise.all(files.map(hash)));
}

/** Every machine that resumes one snapshot would otherwise draw the same numbers for up to a minute. */
async function reseed(entropy: Buffer): Promise<void> {
  await writeFile("/dev/urandom", entropy);
  // Node has no ioctl, and every Debian has Perl.
  const script = `open(R, "<", "/dev/urandom") && ioctl(R, ${RNDRESEEDCRNG}, 0) or die "$!\\n"`;
  await run("perl", ["-e", script]);
}

/** Does for a machine that resumed from a capture what a boot would. What is new already stays. */
export async function renewIdentity(entropy: Buffer): Promise<void> {
  if (!existsSync(hostPaths.captured)) {
    const hint = "Only a machine made from an image of droidkiln's is renewed.";
    throw new DroidkilnError("NOT_CAPTURED", "This machine did not come from a capture.", hint);
  }
  await reseed(entropy);
  if ((await readFile(MACHINE_ID, "utf8")).trim() === "") {
    const id = await readFile("/proc/sys/kernel/random/uuid", "utf8");
    await writeFile(MACHINE_ID, id.replaceAll("-", ""));
    await systemctl("restart", "systemd-journald.service");
  }
  if (existsSync("/etc/ssh/sshd_config") && (await hostKeyFiles()).length === 0) {
    await run("ssh-keygen", ["-A"]);
    await systemctl("try-restart", "ssh.service");
  }
  if (existsSync(hostPaths.installed)) await systemctl("start", "--no-block", VM_TARGET);
}
