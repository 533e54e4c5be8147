import { billOfMaterials } from "../../runtime/provision/bill-of-materials.ts";
import { findImage } from "../../runtime/provision/images.ts";
import { homeFolder } from "../../schemas/home.ts";
import { findVmImage } from "../build/vm/inventory.ts";
import type { Outcome } from "../cli/outcome.ts";

export async function sbom(image: string): Promise<Outcome> {
  const ofVm = (await findVmImage(image))?.manifest;
  const json = billOfMaterials(ofVm ?? (await findImage(homeFolder(), image)).manifest);
  return { json, text: JSON.stringify(json, null, 2) };
}
