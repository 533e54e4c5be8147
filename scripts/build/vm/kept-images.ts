// An image outlives its builder in a small stack of its own. Destroying that stack removes it.
import type { Manifest } from "../../../schemas/generated/manifest.ts";
import type { Deployment } from "./backend-client.ts";

export interface KeptImage {
  /** As users name it. */
  id: string;
  /** The name at the provider. */
  name: string;
  kind: "image" | "first-boot";
  manifest?: Manifest;
}

/** The output of such a stack. */
export interface ImageRecord extends KeptImage {
  version: 1;
  provider: string;
  reference: string;
  createdAt: string;
}

/** Nothing, for a stack whose image was never finished. */
export function recordIn({ resources = [] }: Deployment): ImageRecord | undefined {
  const root = resources.find(({ type }) => type === "pulumi:pulumi:Stack");
  return (root?.outputs?.result as { record?: ImageRecord } | undefined)?.record;
}
