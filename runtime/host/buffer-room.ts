import { setFlagsFromString } from "node:v8";

let users = 0;

/**
 * Sockets and zlib hand out a fresh buffer for each chunk, and V8 counts them against a limit that
 * follows from the heap's size. With our small heap it would mark everything after each 12 MB,
 * which costs more than inflating them. Given room, minor collections free them. Returns the undoing.
 */
export function makeRoomForBuffers(): () => void {
  if (users++ === 0) setFlagsFromString("--heap-growing-percent=600");
  return () => {
    if (--users === 0) setFlagsFromString("--heap-growing-percent=0");
  };
}
