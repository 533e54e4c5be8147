// For screens that have no tree: games, video, and TVs that do not run Android.
import { createHash } from "node:crypto";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Arguments, Result } from "../../../schemas/generated/actions.ts";
import { formatDuration, MIB } from "../../../schemas/sizes.ts";
import { freeBytes } from "../../host/free-space.ts";
import { badArguments, type Context, type Handler } from "../context.ts";
import { Backlog } from "../media/backlog.ts";
import { openFeed, pause, type Frame } from "../media/feed.ts";
import { encodePng } from "../pictures/png.ts";
import { checkSafeArea } from "../media/safe-area.ts";

const LARGEST_BACKLOG = 4096 * MIB;
const FRAME_POLL_MS = 1000 / 60;
const WAIT_POLL_MS = 50;
const IDLE_MS = 5;

const hashOf = ({ data }: Frame): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 16);

/** Ends with `signal`, after `ms`, or when told. */
function within(ms: number, signal: AbortSignal): AbortController {
  const over = new AbortController();
  void pause(ms, AbortSignal.any([signal, over.signal])).then(() => over.abort());
  return over;
}

export async function* frames(
  { durationMs, maxSize }: Arguments["frames"],
  { session, signal, scratch, inTurn }: Context,
): AsyncIterable<Result["frames"]> {
  const folder = await scratch();
  const backlog = new Backlog(folder, Math.min(LARGEST_BACKLOG, (await freeBytes(folder)) / 2));
  const feed = await inTurn(() => openFeed(session(), { maxSize, pollMs: FRAME_POLL_MS }));
  backlog.add(feed.first);
  const over = within(durationMs, signal);
  const following = feed.follow(over.signal, (frame) => backlog.add(frame));
  following.catch(() => over.abort());
  try {
    while (!signal.aborted) {
      const next = backlog.take();
      if (!next && over.signal.aborted) break;
      if (!next) await pause(IDLE_MS, over.signal);
      else yield await next;
    }
    await following;
  } finally {
    over.abort();
    await backlog.close();
  }
}

export const waitForPixels: Handler<"waitForPixels"> = async (
  { hash, still, quietMs, timeoutMs },
  { session, signal, inTurn },
) => {
  if (still && hash !== undefined)
    throw badArguments(
      "Give either `hash` or `still`.",
      "`still` returns a hash for a later wait.",
    );
  const feed = await inTurn(() => openFeed(session(), { maxSize: 0, pollMs: WAIT_POLL_MS }));
  const seen = { frame: feed.first, isOver: hash !== undefined && hash !== hashOf(feed.first) };
  const over = within(seen.isOver ? 0 : timeoutMs, signal);
  const succeed = (): void => {
    seen.isOver = true;
    over.abort();
  };
  const quiet = still ? setTimeout(succeed, quietMs) : undefined;
  try {
    await feed.follow(over.signal, (frame) => {
      seen.frame = frame;
      if (quiet) quiet.refresh();
      else succeed();
    });
  } finally {
    clearTimeout(quiet);
    over.abort();
  }
  if (seen.isOver)
    return { text: `The picture ${still ? "is still" : "changed"}.`, hash: hashOf(seen.frame) };
  throw new DroidkilnError(
    "WAIT_TIMEOUT",
    `The picture did not ${still ? "come to rest" : "change"} in ${formatDuration(timeoutMs)}.`,
    "Take a screenshot, or raise `timeoutMs`. To notice a change that came first, give `hash`.",
  );
};

export const safeArea: Handler<"safeArea"> = async ({ background: given, ...limits }, context) => {
  const geometry = await context.session().geometry();
  const picture = await context.session().camera(geometry).capture(geometry);
  const { background, counts, marked } = checkSafeArea(picture, {
    ...limits,
    background: given === undefined ? undefined : parseInt(given.slice(-6), 16),
  });
  const { total, ...edges } = counts;
  const colour = `#${background.toString(16).padStart(6, "0")}`;
  const margin = `the outer ${limits.marginPercent}%`;
  const where = Object.entries(edges).map((edge) => edge.join(" "));
  return {
    text: total
      ? `${total} pixels in ${margin} are not ${colour}: ${where.join(", ")}.`
      : `Only the background, ${colour}, lies in ${margin}.`,
    ...{ clear: total === 0, background: colour, counts },
    image: (await encodePng(marked)).toString("base64"),
  };
};
