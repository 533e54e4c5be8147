// Makes a restored kernel's random generator differ from every other copy's. What works depends on
// the version of drivers/char/random.c; docs/warm.md has the table.
import { randomBytes } from "node:crypto";
import type { Guest } from "./guest.ts";

const PROGRAM_FILE = "/data/local/tmp/droidkiln-reseed";

/** Before Linux 5.18 and its backports, the pool has 4096 bits. */
const FACTS = [
  "cat /proc/sys/kernel/random/poolsize",
  "echo /sys/bus/acpi/drivers/vmgenid/*:* /sys/bus/platform/drivers/vmgenid/*:*",
].join("; ");

/** Returns whether the generator is now this copy's own. */
export async function reseedAsShell(guest: Guest): Promise<boolean> {
  const seed = randomBytes(64).toString("hex");
  const { stdout } = await guest.shell(`echo ${seed} > /dev/urandom; ${FACTS}`);
  // The engine gave the guest a new generation id, and the kernel reseeded when it saw that.
  if (/vmgenid\/\w+:\d/.test(stdout.toString())) return true;
  if (!/^4096$/m.test(stdout.toString())) return false;
  // Before 4.8 a write goes straight into the generator's own pool.
  const release = await guest.run(["uname", "-r"]);
  if (release.localeCompare("4.8", "en", { numeric: true }) < 0) return true;
  // Later, each read folds 32 bits of RDRAND into the key, while a write waits for up to five minutes.
  const reads = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=32", "count=64"];
  return (
    (await guest.succeeds(["grep", "-qw", "rdrand", "/proc/cpuinfo"])) && guest.succeeds(reads)
  );
}

/** Android has no tool for these two ioctls. Standard input is /dev/urandom. */
const X86_64_CODE = [
  "6800020000", // push 512
  "4889e2", // mov rdx, rsp
  "31ff", // xor edi, edi
  "be01520440", // mov esi, RNDADDTOENTCNT: credits the seed, or a reseed may decline to use it
  "b8100000000f05", // ioctl
  "bb00010000", // mov ebx, 256: a kernel that reseeds from its cycle counter gains with each turn
  "be07520000", // turn: mov esi, RNDRESEEDCRNG
  "b8100000000f05", // ioctl
  "ffcb75f0", // dec ebx; jnz turn
  "89c7f7df", // mov edi, eax; neg edi
  "b83c0000000f05", // exit with the errno
];

/** A static ELF file with one segment. */
function reseedProgram(): Buffer {
  const [base, headerBytes] = [0x400000, 64 + 56];
  const file = Buffer.concat([Buffer.alloc(headerBytes), Buffer.from(X86_64_CODE.join(""), "hex")]);
  file.write("\x7fELF\x02\x01\x01", "latin1");
  const fields = {
    type: [16, 2],
    machine: [18, 62],
    version: [20, 1],
    entry: [24, base + headerBytes],
    segmentTable: [32, 64],
    headerSize: [52, 64],
    segmentHeaderSize: [54, 56],
    segmentCount: [56, 1],
    loadable: [64, 1],
    readAndExecute: [68, 5],
    address: [80, base],
    sizeInFile: [96, file.length],
    sizeInMemory: [104, file.length],
    alignment: [112, 0x1000],
  } as const;
  // In rising order, so that each narrow field overwrites only the zeros of the one before.
  for (const [offset, value] of Object.values(fields)) file.writeUInt32LE(value, offset);
  return file;
}

/** After `reseedAsShell`, which wrote the seed. */
export async function reseedAsRoot(guest: Guest): Promise<boolean> {
  const install = `echo ${reseedProgram().toString("base64")} | base64 -d > ${PROGRAM_FILE}`;
  const { status } = await guest.shell(
    `${install} && chmod 700 ${PROGRAM_FILE} && ${PROGRAM_FILE} < /dev/urandom`,
  );
  await guest.run(["rm", "-f", PROGRAM_FILE]);
  return status === 0;
}
