import { createPrivateKey, generateKeyPair } from "node:crypto";
import { promisify } from "node:util";
import { adbGeneratePublicKey } from "@yume-chan/adb";

export function adbKeyBytes(privatePem: string): Uint8Array {
  return createPrivateKey(privatePem).export({ type: "pkcs8", format: "der" });
}

/** A key pair in adb's own formats. */
export async function generateAdbKey(): Promise<{ privatePem: string; publicLine: string }> {
  const { privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  const privatePem = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const publicKey = Buffer.from(adbGeneratePublicKey(adbKeyBytes(privatePem)));
  return { privatePem, publicLine: `${publicKey.toString("base64")} droidkiln` };
}
