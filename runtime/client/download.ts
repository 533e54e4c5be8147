import type { Download } from "../../schemas/actions/files.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Bytes } from "./transport.ts";
import { nodeFiles } from "./uploads.ts";

export function requireAbsent(path: string): void {
  if (!nodeFiles().lstatSync(path, { throwIfNoEntry: false })) return;
  const hint = "Choose another name, or allow replacing it (--force, `overwrite`).";
  throw new DroidkilnError("FILE_EXISTS", `${path} exists already.`, hint);
}

export async function saveFile(
  path: string,
  open: () => Promise<Bytes | Uint8Array>,
  { overwrite = false } = {},
): Promise<void> {
  const { promises: fs } = nodeFiles();
  if (!overwrite) requireAbsent(path);
  const existing = await fs.stat(path).catch(() => undefined);
  // A rename would replace a device or a pipe itself.
  if (existing && !existing.isFile()) return fs.writeFile(path, await open());
  const draft = `${path}.${crypto.randomUUID().slice(0, 8)}.part`;
  try {
    await fs.writeFile(draft, "", { flag: "wx" });
    await fs.writeFile(draft, await open());
    if (!overwrite) requireAbsent(path);
    await fs.rename(draft, path);
  } finally {
    await fs.rm(draft, { force: true });
  }
}

export function downloadOf(name: string, open: () => Promise<Bytes>): Download {
  const stream = async (): Promise<ReadableStream<Uint8Array>> => {
    const chunks = (await open())[Symbol.asyncIterator]();
    return new ReadableStream({
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel() {
        await chunks.return?.();
      },
    });
  };
  return {
    name,
    stream,
    bytes: async () => new Uint8Array(await new Response(await stream()).arrayBuffer()),
    save: (path, options) => saveFile(path, open, options),
  };
}
