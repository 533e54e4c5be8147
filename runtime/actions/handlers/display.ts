import { readScreen } from "../../android/facts.ts";
import { lockRotation } from "../../android/geometry.ts";
import { pollUntil } from "../../host/deadline.ts";
import { act } from "../act.ts";
import { badArguments, type Handler } from "../context.ts";

const TURN_MS = 2000;

export const rotate: Handler<"rotate"> = ({ degrees, report }, context) =>
  act(context, { report }, async (seen) => {
    const session = context.session();
    const wanted =
      degrees === undefined ? ((await session.geometry(seen)).rotation + 1) % 4 : degrees / 90;
    await lockRotation(session.guest, wanted);
    const hasTurned = async (): Promise<boolean> => {
      context.signal.throwIfAborted();
      return (await session.geometry()).rotation === wanted;
    };
    return (await pollUntil(hasTurned, TURN_MS * session.guest.patience))
      ? `The screen is at ${wanted * 90} degrees.`
      : `Asked for ${wanted * 90} degrees, but the app in front keeps its own orientation.`;
  });

export const setResolution: Handler<"setResolution"> = (
  { width, height, density, report },
  context,
) => {
  if ((width === undefined) !== (height === undefined))
    throw badArguments("`width` and `height` go together.", "Give both, or only `density`.");
  const restores = !width && !density;
  return act(context, { report }, async () => {
    const { guest } = context.session();
    if (width ?? restores)
      await guest.run(["wm", "size", width && height ? `${width}x${height}` : "reset"]);
    if (density ?? restores) await guest.run(["wm", "density", String(density ?? "reset")]);
    // Android silently keeps a size within its own limits.
    const now = await readScreen(guest);
    return `The screen is ${now.width}x${now.height} at ${now.density} dpi.`;
  });
};
