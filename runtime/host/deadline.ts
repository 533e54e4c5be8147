import { setTimeout as sleep } from "node:timers/promises";

/** Settles as `work` does, or rejects with `late()` after `timeoutMs`. */
export async function withDeadline<T>(
  work: Promise<T>,
  timeoutMs: number,
  late: () => Error,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(late()), timeoutMs);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** Whether `work` succeeds within `timeoutMs`. */
export function finishesWithin(work: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return withDeadline(work, timeoutMs, () => new Error("late")).then(
    () => true,
    () => false,
  );
}

/**
 * Asks until the answer is yes, and returns false if time runs out first. The pause grows with the
 * wait, so a quick guest is noticed at once and a slow one is not burdened.
 */
export async function pollUntil(ask: () => Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const start = performance.now();
  while (!(await ask())) {
    const elapsed = performance.now() - start;
    if (elapsed >= timeoutMs) return false;
    await sleep(Math.min(50 + elapsed / 50, 3000));
  }
  return true;
}
