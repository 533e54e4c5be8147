import { createPublicKey, publicDecrypt } from "node:crypto";
import { statSync } from "node:fs";
import { readText } from "./files.ts";
import { type Machine, SHELL } from "./machine.ts";

// libcrypto_utils' RSAPublicKey: word count, n0inv, modulus, rr, exponent; all little-endian.
const MODULUS_BYTES = 256;
const KEY_BYTES = 12 + 2 * MODULUS_BYTES;
// RSA_verify(NID_sha1) takes the token itself as the digest.
const SHA1_DIGEST_INFO = Buffer.from("3021300906052b0e03021a05000414", "hex");

function signedBy(line: string, token: Buffer, signature: Buffer): boolean {
  const blob = Buffer.from(line.split(/[ \t]/)[0] ?? "", "base64");
  if (blob.length !== KEY_BYTES || blob.readUInt32LE(0) !== MODULUS_BYTES / 4) return false;
  // Android 9 verifies with the stored n0inv, which must be -1/n modulo 2^32.
  if (Math.imul(blob.readUInt32LE(4), blob.readUInt32LE(8)) !== -1) return false;
  const number = (bytes: Buffer) => Buffer.from(bytes).reverse().toString("base64url");
  const [n, e] = [number(blob.subarray(8, 8 + MODULUS_BYTES)), number(blob.subarray(-4))];
  try {
    const key = createPublicKey({ format: "jwk", key: { kty: "RSA", n, e } });
    return publicDecrypt(key, signature).equals(Buffer.concat([SHA1_DIGEST_INFO, token]));
  } catch {
    return false;
  }
}

/** As adbd_auth_verify, which reads the files anew each time, as the user that adbd runs as. */
export function isAuthorized(machine: Machine, root: boolean, token: Buffer, signature: Buffer) {
  return ["/adb_keys", "/data/misc/adb/adb_keys"].some((path) => {
    const text = readText(machine, path);
    if (text === undefined) return false;
    const { mode, uid, gid } = statSync(machine.path(path));
    const readable = root || mode & (uid === SHELL ? 0o400 : gid === SHELL ? 0o040 : 0o004);
    return readable && text.split("\n").some((line) => signedBy(line, token, signature));
  });
}
