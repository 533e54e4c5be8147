import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Handler } from "../context.ts";
import { drawMarks } from "../pictures/marks.ts";
import { encode, fitWithin } from "../pictures/picture.ts";
import { observationOf, publicElement } from "../ui/observation.ts";
import { lineOf } from "../ui/render.ts";
import { findElements } from "../ui/targets.ts";

export const observe: Handler<"observe"> = async (
  { elements, maxLines, diff },
  { session, memory },
) => {
  const since = diff ? memory.shown : undefined;
  const screen = memory.show(await session().look());
  const observation = observationOf(screen, { elements, maxLines, since });
  if (!elements) return observation;
  const { width, height } = await session().geometry(screen);
  return { ...observation, screen: { width, height } };
};

export const find: Handler<"find"> = async (query, { session, memory }) => {
  const found = findElements(memory.refs.assign(await session().look()), query);
  if (found.length > 0)
    return { text: found.map(lineOf).join("\n"), elements: found.map(publicElement) };
  throw new DroidkilnError(
    "TARGET_NOT_FOUND",
    `Nothing on the screen matches ${JSON.stringify(query)}.`,
    "`observe` shows what is there, and `scrollTo` looks further down.",
  );
};

export const screenshot: Handler<"screenshot"> = async (
  { maxSize, format, marks },
  { session, memory },
) => {
  const marked = marks ? memory.refs.assign(await session().look()) : undefined;
  const geometry = await session().geometry(marked);
  const camera = session().camera(geometry);
  const { scale, ...size } = fitWithin(geometry, maxSize);
  let image = format === "png" && !marked ? await camera.capturePng?.(size) : undefined;
  if (!image) {
    const picture = await camera.capture(size);
    if (marked)
      drawMarks(
        picture,
        marked.elements.filter(({ offScreen }) => !offScreen),
        scale,
      );
    image = await encode(picture, format);
  }
  const screen = { width: geometry.width, height: geometry.height };
  const advice =
    scale === 1 ? "" : ` Divide its points by ${Number(scale.toFixed(4))} to act on them.`;
  return {
    text: `A ${size.width}x${size.height} picture of the ${screen.width}x${screen.height} screen.${advice}`,
    image: image.toString("base64"),
    mimeType: `image/${format}`,
    ...size,
    screen,
    scale,
  };
};
