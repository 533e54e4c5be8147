import { createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { AdbSyncError, type AdbSync } from "@yume-chan/adb";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { streamOf, TRANSFER_TIMEOUT_MS, type AdbClient } from "../../android/adb-client.ts";
import { badArguments, type Handler } from "../context.ts";

const LARGEST_PULL = 4096 * MIB;
const LONGEST_PATH_BYTES = 1000;

function transfer<T>(
  guest: AdbClient,
  path: string,
  work: (sync: AdbSync) => Promise<T>,
): Promise<T> {
  if (path.includes("\0") || Buffer.byteLength(path) > LONGEST_PATH_BYTES)
    throw badArguments(
      `adb takes a path of up to ${LONGEST_PATH_BYTES} bytes, with no NUL.`,
      "Use another path.",
    );
  return guest.use(`Copying ${path}`, TRANSFER_TIMEOUT_MS, async (adb) => {
    const sync = await adb.sync();
    try {
      return await work(sync);
    } catch (error) {
      if (!(error instanceof AdbSyncError)) throw error;
      const hint = "adb's user may read and write under /sdcard and /data/local/tmp.";
      throw new DroidkilnError("FILE_REFUSED", `${path} cannot be copied: ${error.message}`, hint);
    } finally {
      sync.dispose().catch(() => undefined);
    }
  });
}

export const push: Handler<"push"> = async ({ file, path }, { session }) => {
  const { guest } = session();
  if (path.endsWith("/") || (await guest.succeeds(["test", "-d", path])))
    throw badArguments(`${path} is a folder.`, "Give the whole path, with the file's name.");
  const { size } = await stat(file);
  await transfer(guest, path, (sync) =>
    sync.write({ filename: path, file: streamOf(file), permission: 0o644 }),
  );
  return { text: `Copied ${size} bytes to ${path}.` };
};

export const pull: Handler<"pull"> = async ({ path }, { session, scratch, signal }) => {
  const { guest } = session();
  if (!(await guest.succeeds(["test", "-f", path]))) {
    const hint =
      "Check the path. A folder cannot be pulled, nor a file that adb's user cannot see.";
    throw new DroidkilnError("FILE_NOT_FOUND", `There is no file ${path} on the device.`, hint);
  }
  // The name must also be one on Windows.
  const name = posix.basename(path).replace(/[\\:*?"<>|\p{Cc}]/gu, "_");
  const file = join(await scratch(), name);
  let size = 0;
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      if ((size += chunk.length) > LARGEST_PULL)
        throw new DroidkilnError(
          "LIMIT_REACHED",
          `${path} is over ${formatBytes(LARGEST_PULL)}.`,
          "Use `adb pull`.",
        );
      yield chunk;
    }
  }
  await transfer(guest, path, (sync) =>
    pipeline(counted(sync.read(path)), createWriteStream(file), { signal }),
  );
  return { file, size };
};
