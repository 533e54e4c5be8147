import { createReadStream } from "node:fs";
import { observeDump } from "../../runtime/actions/ui/observation.ts";
import type { Fields } from "../../schemas/actions/definition.ts";
import { validateArguments } from "../../schemas/actions/validate.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { formatBytes, MIB } from "../../schemas/sizes.ts";

const MOST_BYTES = 64 * MIB;

/** `observe --from`. The file `-` is stdin. */
export async function observeFile(file: string, given: Fields): Promise<Fields> {
  const args = validateArguments("observe", given);
  if (args.diff)
    throw new DroidkilnError("USAGE", "A saved dump has no earlier look.", "Leave --diff out.");
  const [decoder, source] = [
    new TextDecoder(),
    file === "-" ? process.stdin : createReadStream(file),
  ];
  let [dump, size] = ["", 0];
  for await (const chunk of source as AsyncIterable<Buffer>) {
    dump += decoder.decode(chunk, { stream: true });
    if ((size += chunk.length) <= MOST_BYTES) continue;
    const message = `${file} is over ${formatBytes(MOST_BYTES)}.`;
    throw new DroidkilnError("TREE_TOO_LARGE", message, "Give the dump of one screen.");
  }
  return { ...observeDump(dump, args) };
}
