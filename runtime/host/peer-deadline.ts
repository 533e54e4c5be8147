const STEPS = 10;

/**
 * A deadline for a peer, which returns the function that lifts it. It counts in steps, and a pause of
 * this process is one step however long it is. A plain timer would fire after the pause, before what
 * the peer sent in good time had been read.
 */
export function peerDeadline(ms: number, overdue: () => void): () => void {
  let left = STEPS;
  const lift = (): void => clearInterval(timer);
  const timer = setInterval(() => {
    if (--left > 0) return;
    lift();
    overdue();
  }, ms / STEPS).unref();
  return lift;
}
