import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, writeFiles } from "./project.ts";

/** A self-signed CA, as PEM. */
export function makeCertificate(subject: string) {
  const key = join(scratchFolder(), "key");
  const args = [
    "req",
    "-x509",
    "-utf8",
    "-newkey",
    "ed25519",
    "-nodes",
    "-keyout",
    key,
    "-subj",
    subject,
  ];
  return execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" });
}

/** A squashfs with the one file that Android-x86 looks for in an ARM bridge. */
export function makeArmBridge() {
  const folder = writeFiles(scratchFolder(), { "tree/libhoudini.so": "not the real library" });
  execFileSync("mksquashfs", ["tree", "bridge.sfs", "-quiet", "-no-progress"], { cwd: folder });
  return readFileSync(join(folder, "bridge.sfs"));
}
