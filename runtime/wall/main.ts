// The wall: every device of a fleet, with its screen, its state and its holder.
import { codeOf, messageOf } from "../../schemas/errors.ts";
import type { WallStatus } from "../fleet/protocol.ts";
import { ask, signInWithCode } from "../viewer/session.ts";
import { find, Tile } from "./tile.ts";

const STATUS_EVERY_MS = 1000;
const PICTURE_EVERY_MS = 2000;
const IDLE_MS = 200;
/** A browser opens six connections to a host, and the status needs one. */
const PICTURES_AT_ONCE = 4;
const NO_PICTURES =
  "This connection file can lease, but not see screens. The fleet's watch file can.";

const [wall, notice] = [find(document, "main"), find(document, "#notice")];
const tiles: Tile[] = [];
let maySee = true;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function show({ name, devices }: WallStatus): void {
  document.title = find(document, "h1").textContent = name;
  const counts = new Map<string, number>();
  for (const [number, device] of devices.entries()) {
    const tile = (tiles[number] ??= new Tile(number));
    if (!tile.element.isConnected) wall.append(tile.element);
    tile.show(device);
    counts.set(device.state, (counts.get(device.state) ?? 0) + 1);
  }
  const parts = [...counts].sort().map(([state, count]) => `${count} ${state}`);
  find(document, "#summary").textContent = parts.join(" · ") || "No device";
}

async function followStatus(): Promise<never> {
  for (; ; await pause(STATUS_EVERY_MS)) {
    if (document.hidden) continue;
    try {
      show(await ask<WallStatus>("status"));
      wall.classList.remove("stale");
      notice.textContent = maySee ? "" : NO_PICTURES;
    } catch (error) {
      wall.classList.add("stale");
      const cause =
        codeOf(error) === "UNAUTHORIZED"
          ? "This browser is not signed in."
          : "The wall has stopped.";
      notice.textContent = `${cause} Run droidkiln view again.`;
    }
  }
}

/** The oldest picture in sight is taken next. */
async function followPictures(): Promise<void> {
  while (maySee) {
    const due = tiles.filter((tile) => !document.hidden && tile.pictureAgeMs > PICTURE_EVERY_MS);
    const next = due.reduce((a, b) => (a && a.pictureAgeMs >= b.pictureAgeMs ? a : b), due[0]);
    await (next?.draw() ?? pause(IDLE_MS)).catch((error: unknown) => {
      if (codeOf(error) === "UNAUTHORIZED" && !wall.classList.contains("stale")) maySee = false;
    });
  }
}

const code = new URLSearchParams(location.hash.slice(1)).get("code");
history.replaceState(null, "", location.pathname);
try {
  if (code) await signInWithCode(code);
  void followStatus();
  for (let worker = 0; worker < PICTURES_AT_ONCE; worker++) void followPictures();
} catch (error) {
  notice.textContent = `${messageOf(error)} Run droidkiln view again.`;
}
