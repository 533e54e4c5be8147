import { totalmem } from "node:os";

/** The host's memory, or the limit of the container or unit that we run in. */
export function usableMemoryBytes(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}
