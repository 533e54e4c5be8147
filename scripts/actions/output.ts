// Saves the files of an action's result, and prints the rest.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { requireAbsent, saveFile } from "../../runtime/client/download.ts";
import { mimeTypeOf } from "../../runtime/client/present.ts";
import { chunksOf, type Bytes } from "../../runtime/client/transport.ts";
import {
  replaceFiles,
  type ActionDefinition,
  type Fields,
} from "../../schemas/actions/definition.ts";
import type { Download } from "../../schemas/actions/files.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { CommandOptions } from "./parse.ts";

const isFolder = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Before the action, which may be long. */
export function checkOutput(
  { stream }: ActionDefinition,
  { output = ".", force, json }: CommandOptions,
): void {
  if (output === "-" && json)
    throw new DroidkilnError("USAGE", "The file and --json cannot share stdout.", "Name a file.");
  if (output === "-" || isFolder(output)) return;
  if (stream) {
    // Its many files need a folder, which not even --force puts in a file's place.
    if (!statSync(output, { throwIfNoEntry: false }))
      return void mkdirSync(output, { recursive: true });
    throw new DroidkilnError("USAGE", `${output} is not a folder.`, "Name one for the files.");
  }
  const folder = /[/\\]$/.test(output) ? output : join(output, "..");
  if (!isFolder(folder))
    throw new DroidkilnError("USAGE", `There is no folder ${folder}.`, "Make it first.");
  if (!force) requireAbsent(output);
}

/** Returns the result with a path for each file. With --json and no --output, a picture stays in it. */
export async function saveFiles(
  action: ActionDefinition,
  result: Fields,
  { output, force, json }: CommandOptions,
): Promise<{ result: Fields; pictures: string[] }> {
  const [pictures, written] = [[] as string[], new Set<string>()];
  async function save(name: string, open: () => Promise<Bytes | Uint8Array>): Promise<string> {
    if (output === "-") {
      const content = await open();
      await pipeline(content instanceof Uint8Array ? [content] : content, process.stdout, {
        end: false,
      });
      return output;
    }
    const path = output === undefined || isFolder(output) ? join(output ?? ".", name) : output;
    await saveFile(path, open, { overwrite: force && !written.has(path) });
    written.add(path);
    return path;
  }
  const saveDownload = (file: unknown): Promise<string> =>
    save((file as Download).name, async () => chunksOf(await (file as Download).stream()));
  async function savePicture(data: unknown): Promise<unknown> {
    if (json && output === undefined) return data;
    const time = new Date().toISOString().replaceAll(":", "");
    const name = `${action.command}-${time}.${mimeTypeOf(String(data)).replace("image/", "")}`;
    pictures.push(await save(name, () => Promise.resolve(Buffer.from(String(data), "base64"))));
    return pictures.at(-1);
  }
  const saved = await replaceFiles(action.result, result, "download", saveDownload);
  return { result: await replaceFiles(action.result, saved, "image", savePicture), pictures };
}
