import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import { packagePath } from "../../schemas/package-root.ts";
import type { ProviderDefinition } from "./provider.ts";

/** The providers that make an image, each with the package that it needs. */
const peers: Record<string, string | undefined> = {
  qcow2: undefined,
  gcp: "@pulumi/gcp",
  aws: "@pulumi/aws",
  freestyle: "freestyle",
};

export const providerNames = ["ssh", ...Object.keys(peers)];

export function requireProviderName(name: string): void {
  if (isAbsolute(name) || providerNames.includes(name)) return;
  throw new DroidkilnError(
    "PROVIDER_UNKNOWN",
    `There is no provider "${name}".${suggest(name, providerNames)}`,
    `Use one of ${providerNames.join(", ")}.`,
  );
}

/** Loads a provider by its name, or by the absolute path of a module that exports `definition`. */
export async function loadProvider(name: string): Promise<ProviderDefinition> {
  requireProviderName(name);
  const file = isAbsolute(name) ? name : packagePath("dist", `${name}.js`);
  try {
    const loaded = (await import(pathToFileURL(file).href)) as { definition: ProviderDefinition };
    return loaded.definition;
  } catch (error) {
    const peer = peers[name];
    if (!peer || codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new DroidkilnError(
      "PROVIDER_NOT_INSTALLED",
      `The ${name} provider needs ${peer}: ${messageOf(error)}`,
      `Run \`npm install ${peer}\` where droidkiln is installed.`,
    );
  }
}
