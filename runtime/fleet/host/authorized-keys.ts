// A fleet's line in a host's authorized_keys, which lets its key run the relay and nothing else.
import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile, realpath, rename, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { join as joinWords } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { FLEET_BUNDLE, fleetFolder, type Place } from "../../../schemas/fleet-host.ts";
import { withLock } from "../../host/file-lock.ts";

const LOCK_TIMEOUT_MS = 60_000;

const fileOf = ({ authorizedKeysFile }: Place): string =>
  authorizedKeysFile ?? join(homedir(), ".ssh", "authorized_keys");
const commentOf = ({ fleet, id }: Place): string => ` droidkiln-fleet:${fleet}:${id}`;

async function linesOf(file: string): Promise<string[]> {
  return existsSync(file) ? (await readFile(file, "latin1")).split("\n") : [""];
}

export async function isAuthorized(place: Place): Promise<boolean> {
  return (await linesOf(fileOf(place))).some((line) => line.endsWith(commentOf(place)));
}

export function authorizedLine(home: string, place: Place, publicKey: string): string {
  const bundle = join(fleetFolder(home, place.fleet), FLEET_BUNDLE);
  const command = joinWords([process.execPath, bundle, "relay", home, place.fleet]);
  if (/[\r\n]/.test(command))
    throw new DroidkilnError(
      "USAGE",
      "The host's home has a line break in its name.",
      "Rename it.",
    );
  const key = publicKey.trim().split(" ").slice(0, 2).join(" ");
  return `restrict,command="${command.replaceAll('"', '\\"')}" ${key}${commentOf(place)}`;
}

/** Puts the fleet's line into authorized_keys, or with no key takes it out. All others stay, byte for byte. */
export function authorize(home: string, place: Place, publicKey?: string): Promise<void> {
  return withLock(
    join(home, "locks", "authorized-keys.lock"),
    { timeoutMs: LOCK_TIMEOUT_MS },
    async () => {
      const lines = await linesOf(fileOf(place));
      const wanted =
        publicKey && Buffer.from(authorizedLine(home, place, publicKey)).toString("latin1");
      const kept = lines.filter((line) => line === wanted || !line.endsWith(commentOf(place)));
      if (kept.length < lines.length) {
        const file = await realpath(fileOf(place));
        const { mode } = await stat(file);
        // Flushed, or a loss of power could leave an empty file, and lock the user out.
        const options = { encoding: "latin1", mode, flush: true } as const;
        await writeFile(`${file}.droidkiln`, kept.join("\n"), options);
        await rename(`${file}.droidkiln`, file);
      }
      if (!wanted || kept.includes(wanted)) return;
      await mkdir(dirname(fileOf(place)), { recursive: true, mode: 0o700 });
      const text = `${kept.at(-1) ? "\n" : ""}${wanted}\n`;
      await appendFile(fileOf(place), text, { encoding: "latin1", mode: 0o600 });
    },
  );
}
