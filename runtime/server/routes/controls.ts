import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Guest } from "../../android/guest.ts";
import type { Device } from "../device.ts";
import { readGeometry, rotate } from "../geometry.ts";
import { limitReached, limits } from "../limits.ts";
import { json, type Route } from "../route.ts";

const key = (name: string) => (guest: Guest) => guest.run(["input", "keyevent", `KEYCODE_${name}`]);
const buttons = { back: key("BACK"), home: key("HOME"), recents: key("APP_SWITCH"), rotate };

/** Callers who ask meanwhile get the same answer, so many of them cost the guest no more than one. */
function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let underWay: Promise<T> | undefined;
  return () => (underWay ??= work().finally(() => (underWay = undefined)));
}

async function takeScreenshot(guest: Guest): Promise<Buffer> {
  const { status, stdout, stderr } = await guest.shell("screencap -p");
  if (status === 0 && stdout.length > 0) return stdout;
  const hint = "An app that marks its window as secure cannot be captured.";
  throw new DroidkilnError("GUEST_COMMAND_FAILED", `\`screencap\` failed: ${stderr.trim()}`, hint);
}

/** What the viewer asks of Android itself. */
export function controlRoutes(device: Device): Route[] {
  const geometry = shared(() => readGeometry(device.readyGuest));
  const screenshot = shared(() => takeScreenshot(device.readyGuest));
  let queue: Promise<unknown> = Promise.resolve();
  let waiting = 0;
  const inTurn = (press: (guest: Guest) => Promise<unknown>): Promise<unknown> => {
    if (waiting >= limits.waitingPresses)
      throw limitReached(`${limits.waitingPresses} presses to wait their turn`);
    waiting++;
    const done = queue.then(() => press(device.readyGuest)).finally(() => waiting--);
    queue = done.catch(() => undefined);
    return done;
  };
  return [
    {
      method: "GET",
      path: "/api/geometry",
      needs: "viewer",
      handle: async () => json(await geometry()),
    },
    {
      method: "GET",
      path: "/api/screenshot",
      needs: "operator",
      handle: async () => ({ type: "image/png", body: await screenshot() }),
    },
    ...Object.entries(buttons).map(([name, press]): Route => ({
      method: "POST",
      path: `/api/buttons/${name}`,
      needs: "operator",
      handle: () => inTurn(press).then(() => json({})),
    })),
  ];
}
