// All that a fleet's SSH key can do on a host. sshd's own port forwarding cannot be held to that:
// it would also let the key make Unix sockets wherever the user may write.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile, realpath, stat, rename, writeFile } from "node:fs/promises";
import { createServer, type ServerHttp2Stream } from "node:http2";
import { connect } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Duplex } from "node:stream";
import { join as joinWords } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { FLEET_BUNDLE, fleetFolder, type Place } from "../../../schemas/fleet-host.ts";
import { RELAY_GREETING, RELAY_WINDOW_BYTES } from "../../../schemas/fleet.ts";
import { withLock } from "../../host/file-lock.ts";
import { DEFAULT_ADDRESS } from "../../server/protocol.ts";
import { splice } from "../../server/splice.ts";

const MOST_STREAMS = 2048;
const LOCK_TIMEOUT_MS = 60_000;

/** HTTP/2 on stdin and stdout. Each CONNECT leads to one of `ports`, and to nothing else. */
export async function relay(ports: () => Promise<number[]>): Promise<void> {
  const open = async (stream: ServerHttp2Stream, authority = ""): Promise<void> => {
    const port = (await ports()).find((each) => authority === `device:${each}`);
    if (port === undefined) throw new Error("It is no device of this fleet.");
    const socket = connect({ host: DEFAULT_ADDRESS, port, noDelay: true });
    await once(socket, "connect");
    splice(stream, socket);
    stream.respond({ ":status": 200 });
  };
  const settings = { initialWindowSize: RELAY_WINDOW_BYTES, maxConcurrentStreams: MOST_STREAMS };
  const server = createServer({ settings, maxSessionMemory: 128 })
    .on("session", (session) => session.setLocalWindowSize(RELAY_WINDOW_BYTES))
    .on("stream", (stream: ServerHttp2Stream, headers) => {
      stream.on("error", () => undefined);
      open(stream, headers[":authority"]).catch(() => {
        if (!stream.destroyed) stream.respond({ ":status": 502 }, { endStream: true });
      });
    });
  process.stdout.write(RELAY_GREETING);
  // The client speaks first, so that nothing follows the greeting before it has read that.
  await once(process.stdin, "readable");
  if (process.stdin.readableLength === 0) return;
  const both = Duplex.from({ readable: process.stdin, writable: process.stdout });
  server.emit("connection", both);
  await Promise.race([once(process.stdin, "end"), once(both, "close")]).catch(() => undefined);
}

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
        await writeFile(`${file}.droidkiln`, kept.join("\n"), { encoding: "latin1", mode });
        await rename(`${file}.droidkiln`, file);
      }
      if (!wanted || kept.includes(wanted)) return;
      await mkdir(dirname(fileOf(place)), { recursive: true, mode: 0o700 });
      const text = `${kept.at(-1) ? "\n" : ""}${wanted}\n`;
      await appendFile(fileOf(place), text, { encoding: "latin1", mode: 0o600 });
    },
  );
}
