import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { FLEET_SERVER_NAME, type FleetKeys } from "../../schemas/fleet.ts";
import { newKeyPair, type PlainKeyPair } from "../providers/keys.ts";
import { declareLocalCommand } from "../targets/local-command.ts";

const DAY_MS = 24 * 3600_000;
/** The certificate is trusted for itself alone, and lives as long as the keys beside it. */
const CERTIFICATE_DAYS = 30 * 365;

export interface Secrets {
  id: string;
  keys: Omit<FleetKeys, "fleet">;
  ssh: PlainKeyPair;
}

/** What `make` gave the first time. It stays in the stack's state, as a secret, and is never printed. */
export function keptSecret(
  name: string,
  make: () => Promise<string>,
  parent: pulumi.Resource,
): pulumi.Output<string> {
  const { stdin } = declareLocalCommand(
    name,
    { create: "exit 0", stdin: pulumi.secret(make()) },
    { parent, ignoreChanges: ["stdin"], additionalSecretOutputs: ["stdin"] },
  );
  return stdin.apply((text = "") => text);
}

export async function makeSecrets(): Promise<Secrets> {
  const random = (): string => randomBytes(32).toString("base64url");
  const { generate } = (await import("selfsigned")).default;
  const tls = await generate([{ name: "commonName", value: FLEET_SERVER_NAME }], {
    ...{ keyType: "ec", algorithm: "sha256" },
    // Another machine's clock may be behind.
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + CERTIFICATE_DAYS * DAY_MS),
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames: [{ type: 2, value: FLEET_SERVER_NAME }] },
    ],
  });
  return {
    id: randomBytes(8).toString("hex"),
    keys: {
      ...{ version: 1, leaseKey: random(), watchKey: random(), ownerKey: random() },
      ...{ certificate: tls.cert, privateKey: tls.private },
    },
    ssh: await newKeyPair(),
  };
}
