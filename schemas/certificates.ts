import { X509Certificate } from "node:crypto";

/** The certificates of a PEM text, without any key that lies beside them. */
export function pemBlocksOf(text: string): string[] {
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

/** From a PEM bundle, or one in DER. */
export function certificatesIn(file: Buffer): X509Certificate[] {
  const blocks = pemBlocksOf(file.toString());
  return (blocks.length > 0 ? blocks : [file]).map((block) => new X509Certificate(block));
}
