import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { connectTo } from "../../runtime/client/node.ts";
import { messageOf } from "../../schemas/errors.ts";
import { say } from "../cli/outcome.ts";
import type { Borrowed } from "./borrow.ts";

const DEFAULT_FOLDER = "droidkiln-artifacts";
const LOG_LINES = 100_000;
const DEADLINE_MS = 120_000;

/** Saves logcat and a screenshot, as far as each can be had. Returns their folder. */
export async function keepArtifacts({ name, endpoint }: Borrowed, given?: string): Promise<string> {
  await mkdir(given ?? DEFAULT_FOLDER, { recursive: true });
  const folder = resolve(given ?? (await mkdtemp(join(DEFAULT_FOLDER, `${name}-`))));
  const [device, options] = [connectTo(endpoint), { deadlineMs: DEADLINE_MS }];
  const contents = {
    "screen.png": async () =>
      Buffer.from((await device.screenshot({ maxSize: 0 }, options)).image, "base64"),
    "logcat.txt": async () => `${(await device.logcat({ lines: LOG_LINES }, options)).text}\n`,
  };
  for (const [file, read] of Object.entries(contents)) {
    try {
      await writeFile(join(folder, file), await read());
    } catch (error) {
      say(`${file} could not be kept: ${messageOf(error)}`);
    }
  }
  return folder;
}
