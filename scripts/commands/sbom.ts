import { billOfMaterials } from "../../runtime/provision/bill-of-materials.ts";
import { findImage } from "../../runtime/provision/images.ts";
import { homeFolder } from "../../schemas/home.ts";
import type { Outcome } from "../cli/outcome.ts";

export async function sbom(image: string): Promise<Outcome> {
  const json = billOfMaterials((await findImage(homeFolder(), image)).manifest);
  return { json, text: JSON.stringify(json, null, 2) };
}
