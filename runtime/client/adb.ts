// The client for any device that adb sees, and for emulators that others started. Actions run in this process.
import { createReadStream } from "node:fs";
import { mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { plainFileName } from "../../schemas/actions/protocol.ts";
import { openAdbDevice } from "../actions/adb-device.ts";
import { openEmulator } from "../actions/emulators/device.ts";
import { deviceOf, type Device } from "./device.ts";
import { downloadOf } from "./download.ts";
import { openUrl } from "./node.ts";
import { RunnerCaller, type FileExchange } from "./runner-caller.ts";
import { chunksOf, type Bytes } from "./transport.ts";
import { isPath, openUpload, requireFile } from "./uploads.ts";

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

async function* readOnce(path: string): Bytes {
  try {
    yield* createReadStream(path);
  } finally {
    await remove(dirname(path));
  }
}

function ownFiles(): FileExchange {
  let made: Promise<string> | undefined;
  const folder = (): Promise<string> => (made ??= mkdtemp(join(tmpdir(), "droidkiln-")));
  return {
    folder,
    async receive(upload, { scratch, signal }) {
      if (isPath(upload)) return requireFile(upload).then(() => resolve(upload));
      const { name, body } = await openUpload(upload, openUrl, signal);
      const path = join(await mkdtemp(join(await scratch(), "file-")), name);
      await writeFile(path, body instanceof Blob ? chunksOf(body.stream()) : body, { signal });
      return path;
    },
    async offer(from) {
      const path = join(await mkdtemp(join(await folder(), "file-")), plainFileName(from));
      await rename(from, path);
      return downloadOf(basename(path), () => Promise.resolve(readOnce(path)));
    },
    async close() {
      if (made) await remove(await made);
    },
  };
}

export async function openAvd(given: string): Promise<Device & { name: string }> {
  const runner = await openEmulator(given);
  return { ...deviceOf(new RunnerCaller(runner, ownFiles())), name: runner.name };
}

export async function openAdb(serial: string): Promise<Device> {
  return deviceOf(new RunnerCaller(await openAdbDevice(serial), ownFiles()));
}
