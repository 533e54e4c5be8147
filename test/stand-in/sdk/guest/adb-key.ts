import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const littleEndian = (value: bigint, bytes: number) =>
  Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex").reverse();

/** The public half of `adbkey` in the emulator's home, which is made if it is not there. */
export function publicAdbKey(home: string): string {
  const file = join(home, "adbkey");
  if (!existsSync(file)) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    mkdirSync(home, { recursive: true });
    writeFileSync(file, privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
  }
  const jwk = createPublicKey(readFileSync(file)).export({ format: "jwk" });
  const [n = 0n, e = 0n] = [jwk.n, jwk.e].map((part = "") =>
    BigInt(`0x${Buffer.from(part, "base64url").toString("hex")}`),
  );
  // Newton's iteration for 1/n modulo 2^32.
  let inverse = 1n;
  for (let step = 0; step < 5; step++) inverse = BigInt.asUintN(32, inverse * (2n - n * inverse));
  return Buffer.concat([
    littleEndian(64n, 4),
    littleEndian(BigInt.asUintN(32, -inverse), 4),
    littleEndian(n, 256),
    littleEndian(2n ** 4096n % n, 256),
    littleEndian(e, 4),
  ]).toString("base64");
}
