import { Duplex, finished, pipeline, type Transform } from "node:stream";

const DRAIN_MS = 30_000;

/**
 * Joins two streams. When either ends or fails, the other gets what is under way and is closed.
 * Neither WebSockets nor adb can close one direction alone.
 */
export function splice(a: Duplex, b: Duplex): void {
  let isClosing = false;
  const close = (): void => {
    if (isClosing) return;
    isClosing = true;
    a.unpipe(b);
    b.unpipe(a);
    for (const stream of [a, b]) {
      const timer = setTimeout(() => stream.destroy(), DRAIN_MS).unref();
      // Unread input would keep it from seeing its peer's goodbye.
      stream.resume().end(() => {
        clearTimeout(timer);
        stream.destroy();
      });
    }
  };
  a.pipe(b, { end: false }).pipe(a, { end: false });
  for (const stream of [a, b]) finished(stream, { writable: false }, close);
}

/** `middle`, with a filter on what goes in and one on what comes out. Closing it closes them all. */
export function duplexOf(input: Transform, middle: Duplex, output: Transform): Duplex {
  const whole = Duplex.from({ writable: input, readable: output });
  pipeline(input, middle, output, () => undefined);
  return whole.once("close", () => middle.destroy());
}
