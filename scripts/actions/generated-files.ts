import { imageClientSource } from "../../runtime/client/image-source.ts";
import { toolDefinitions, type ToolFormats } from "../../runtime/client/tools.ts";
import { findImage } from "../../runtime/provision/images.ts";
import { homeFolder } from "../../schemas/home.ts";
import type { Outcome } from "../cli/outcome.ts";

export function tools(api: keyof ToolFormats, options: { all?: boolean }): Outcome {
  const json = toolDefinitions(api, options);
  return { json, text: JSON.stringify(json, null, 2) };
}

export async function client(reference: string): Promise<Outcome> {
  const source = imageClientSource((await findImage(homeFolder(), reference)).manifest);
  return { json: { source }, text: source.trimEnd() };
}
