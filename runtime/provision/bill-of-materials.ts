import { join } from "node:path";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { writeJson } from "../host/files.ts";

const BILL_FILE = "bom.cdx.json";

interface Component {
  type: "application" | "container" | "file" | "library" | "operating-system" | "platform";
  name: string;
  version?: string;
  description?: string;
  purl?: string;
  hashes?: { alg: "SHA-1" | "SHA-256"; content: string }[];
  licenses?: { license: { name: string } }[];
  externalReferences?: { type: "distribution"; url: string }[];
}

function sdkComponents({ sdk }: Manifest): Component[] {
  return (sdk?.packages ?? []).map(
    ({ path, revision, displayName, sha1, url, license, details }) => ({
      type: details.type === "sysImg" ? "operating-system" : "application",
      name: path,
      version: revision,
      description: displayName,
      hashes: [{ alg: "SHA-1", content: sha1 }],
      licenses: [{ license: { name: license } }],
      externalReferences: [{ type: "distribution", url }],
    }),
  );
}

function baseComponents({ base }: Manifest): Component[] {
  if (!base) return [];
  const packages = Object.entries(base.packages).map(([name, version]): Component => {
    const purl = `pkg:deb/debian/${encodeURIComponent(name)}@${encodeURIComponent(version)}`;
    return { type: "library", name, version, purl };
  });
  return [{ type: "operating-system", name: base.image, version: base.digest }, ...packages];
}

/** CycloneDX 1.6. It does not look inside Android's own system image, or inside an app. */
export function billOfMaterials(manifest: Manifest): object {
  const { name, id, createdAt, target, android, apps, sources } = manifest;
  const components: Component[] = [
    {
      type: "operating-system",
      name: "Android",
      version: android.release,
      description: android.fingerprint,
    },
    ...sdkComponents(manifest),
    ...apps.map(({ package: app, versionCode }): Component => ({
      type: "application",
      name: app,
      version: String(versionCode),
    })),
    ...Object.entries(sources).map(([content, label]): Component => ({
      type: "file",
      name: label,
      hashes: [{ alg: "SHA-256", content }],
    })),
    ...baseComponents(manifest),
  ];
  return {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: {
      timestamp: createdAt,
      tools: { components: [{ type: "application", name: "droidkiln" }] },
      component: { type: target === "docker" ? "container" : "platform", name, version: id },
    },
    components,
  };
}

export function writeBill(folder: string, manifest: Manifest): Promise<void> {
  return writeJson(join(folder, BILL_FILE), billOfMaterials(manifest));
}
