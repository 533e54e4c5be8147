import { createHash, type X509Certificate } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { certificatesIn } from "../../schemas/certificates.ts";
import { namesIn } from "../host/files.ts";
import type { Guest } from "./guest.ts";
import { requireRoot } from "./root.ts";

const SYSTEM_STORE = "/system/etc/security/cacerts";
/** From Android 14 on, this one counts. Native code may still read the other. */
const APEX_STORE = "/apex/com.android.conscrypt/cacerts";
const STAGING = "/data/local/tmp/droidkiln-cacerts";

/** Where the content of the DER element at `offset` starts and ends. */
function elementAt(der: Buffer, offset: number): { start: number; end: number } {
  const first = der.readUInt8(offset + 1);
  const lengthBytes = first < 0x80 ? 0 : first - 0x80;
  const start = offset + 2 + lengthBytes;
  return {
    start,
    end: start + (lengthBytes === 0 ? first : der.readUIntBE(offset + 2, lengthBytes)),
  };
}

/** Android finds a CA by the name that `openssl x509 -subject_hash_old` prints. */
export function subjectHash({ raw }: X509Certificate): string {
  let offset = elementAt(raw, elementAt(raw, 0).start).start;
  // An optional version, then serial number, algorithm, issuer and validity come before the subject.
  for (let fields = raw[offset] === 0xa0 ? 5 : 4; fields > 0; fields--)
    offset = elementAt(raw, offset).end;
  const digest = createHash("md5")
    .update(raw.subarray(offset, elementAt(raw, offset).end))
    .digest();
  return digest.readUInt32LE().toString(16).padStart(8, "0");
}

/** Writes each certificate of `files`, which may be PEM bundles or DER, under Android's name for it. */
export async function storeCertificates(files: string[], folder: string): Promise<void> {
  const hashes: string[] = [];
  for (const file of files) {
    for (const certificate of certificatesIn(await readFile(file))) {
      const hash = subjectHash(certificate);
      await mkdir(folder, { recursive: true });
      await writeFile(
        join(folder, `${hash}.${hashes.filter((other) => other === hash).length}`),
        certificate.toString(),
      );
      hashes.push(hash);
    }
  }
}

/** The names that the store in force lacks, as the process with this root folder sees it. */
async function missingBelow(guest: Guest, root: string, names: string[]): Promise<string[]> {
  const { stdout } = await guest.shell(`ls ${root}${APEX_STORE} || ls ${root}${SYSTEM_STORE}`);
  const trusted = stdout.toString().split(/\s+/);
  return names.filter((name) => !trusted.includes(name));
}

/** Those of the certificates in `folder` that the system, or an app that starts now, would not trust. */
export async function untrustedCertificates(guest: Guest, folder: string): Promise<string[]> {
  const names = await namesIn(folder);
  await requireRoot(guest, "network.certificates");
  const { stdout } = await guest.shell("pidof zygote zygote64 system_server");
  const roots = (stdout.toString().match(/\d+/g) ?? []).map((pid) => `/proc/${pid}/root`);
  const missing = await Promise.all(["", ...roots].map((root) => missingBelow(guest, root, names)));
  return [...new Set(missing.flat())];
}

/**
 * A mount below /apex reaches no other namespace, and zygote and each app have their own. A process
 * may end meanwhile, so failures are passed over, and a second pass finds those that started.
 */
async function coverApexStore(guest: Guest, newName: string): Promise<void> {
  const cover = `mount -o bind ${SYSTEM_STORE} ${APEX_STORE}`;
  const lacksIt = `[ -d $process/root${APEX_STORE} -a ! -e $process/root${APEX_STORE}/${newName} ]`;
  const pass = `for process in /proc/[0-9]*; do ${lacksIt} && nsenter --mount=$process/ns/mnt -- ${cover}; done`;
  await guest.run(["sh", "-c", cover]);
  await guest.shell(`${pass}; ${pass}`);
}

/**
 * Adds the certificates in `folder` to the system store, the only one that every app trusts. The
 * system is read-only, so a copy is mounted over the store, on every boot.
 */
export async function trustCertificates(guest: Guest, folder: string): Promise<void> {
  const wanted = await namesIn(folder);
  const names = wanted.length > 0 ? await missingBelow(guest, "", wanted) : [];
  if (!names[0]) return;
  await requireRoot(guest, "network.certificates");
  const hasApex = await guest.succeeds(["test", "-d", APEX_STORE]);
  await guest.run(["rm", "-rf", STAGING]);
  await guest.run(["cp", "-r", hasApex ? APEX_STORE : SYSTEM_STORE, STAGING]);
  await guest.pushAll(
    names.map((name) => ({ from: join(folder, name), to: `${STAGING}/${name}` })),
  );
  // Where SELinux enforces, apps may read the copy only under the original's label. Elsewhere there is none.
  const label = /^u:\S+/.exec((await guest.shell(`ls -dZ ${SYSTEM_STORE}`)).stdout.toString())?.[0];
  if (label) await guest.run(["chcon", "-R", label, STAGING]);
  await guest.run(["mount", "-o", "bind", STAGING, SYSTEM_STORE]);
  if (hasApex) await coverApexStore(guest, names[0]);
}
