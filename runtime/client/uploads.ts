// A caller's files are opened, and its URLs fetched, on the caller's side alone.
import { replaceFiles, type Fields, type Schema } from "../../schemas/actions/definition.ts";
import type { Upload } from "../../schemas/actions/files.ts";
import { plainFileName } from "../../schemas/actions/protocol.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { chunksOf, type Bytes } from "./transport.ts";

export type UrlOpener = (url: URL, signal: AbortSignal) => Promise<Bytes>;

export const isPath = (upload: Upload): upload is string =>
  typeof upload === "string" && !/^(https?:\/\/|data:)/i.test(upload);

export function nodeFiles(): typeof import("node:fs") {
  if ("process" in globalThis) return process.getBuiltinModule("node:fs");
  throw new DroidkilnError("USAGE", "There are no paths here.", "Use a Blob or a stream.");
}

/** A pipe or a device has no size, and would arrive empty. */
export async function requireFile(path: string): Promise<void> {
  const { promises: fs, constants } = nodeFiles();
  await fs.access(path, constants.R_OK).catch((error: unknown) => {
    throw new DroidkilnError("FILE_UNREADABLE", messageOf(error), "Check that path and its owner.");
  });
  if (!(await fs.stat(path)).isFile())
    throw new DroidkilnError("USAGE", `${path} is not a regular file.`, "Name each file.");
}

export const fetchUrl: UrlOpener = async (url, signal) => {
  const failure = (cause: string): Error =>
    new DroidkilnError(
      "DOWNLOAD_FAILED",
      `Could not download ${url.origin}${url.pathname.slice(0, 200)}: ${cause}.`,
      "The caller fetches it, not the device: check that it can be reached from here.",
    );
  const response = await fetch(url, { signal }).catch((error: unknown) => {
    throw failure(messageOf((error as Error).cause ?? error));
  });
  if (response.ok) return chunksOf(response.body);
  await response.body?.cancel();
  throw failure(`HTTP ${response.status}`);
};

export async function openUpload(
  upload: Upload,
  openUrl: UrlOpener,
  signal: AbortSignal,
): Promise<{ name: string; body: Blob | Bytes }> {
  if (isPath(upload)) {
    await requireFile(upload);
    return { name: plainFileName(upload), body: await nodeFiles().openAsBlob(upload) };
  }
  if (upload instanceof Blob)
    return { name: plainFileName((upload as Partial<File>).name ?? ""), body: upload };
  if (upload instanceof Uint8Array) return { name: "file", body: new Blob([upload as BlobPart]) };
  // The URL is not quoted, since it may be a signed one.
  if (!URL.canParse(upload))
    throw new DroidkilnError(
      "USAGE",
      "A file's address is not a well-formed URL.",
      "Check its host and port.",
    );
  const url = new URL(upload);
  if (url.protocol === "data:") return { name: "file", body: await fetchUrl(url, signal) };
  return { name: plainFileName(url.pathname), body: await openUrl(url, signal) };
}

/** Takes the uploads out, so that the rest can be checked before a byte of them moves. */
export async function setUploadsAside(
  schema: Schema,
  args: Fields,
): Promise<{ rest: Fields; uploads: Upload[] }> {
  const uploads: Upload[] = [];
  const rest = await replaceFiles(schema, args, "upload", (file) => {
    const isUpload =
      typeof file === "string" || [URL, Blob, Uint8Array].some((kind) => file instanceof kind);
    return isUpload ? String(uploads.push(file as Upload) - 1) : file;
  });
  return { rest, uploads };
}
