import { readFile } from "node:fs/promises";

/** The user's own certificate authorities, as PEM. Node has warned already if it cannot read them. */
export function extraAuthorities(): Promise<string> {
  return readFile(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8").then(
    // A private key may lie in the same file.
    (text) =>
      text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)?.join("\n") ?? "",
    () => "",
  );
}
