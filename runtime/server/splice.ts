import type { Duplex } from "node:stream";

const DRAIN_MS = 30_000;

/** Joins two streams. When either ends or fails, the other gets what is under way and is closed. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    const close = (): void => {
      to.end(() => to.destroy());
      // Unread input would keep it from seeing its peer's goodbye.
      to.unpipe(from).resume();
      setTimeout(() => to.destroy(), DRAIN_MS).unref();
    };
    from.on("error", () => from.destroy()).pipe(to);
    if (from.destroyed) close();
    else from.once("close", close);
  }
}
