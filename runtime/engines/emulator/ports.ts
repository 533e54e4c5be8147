import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";

export interface Ports {
  console: number;
  adb: number;
  grpc: number;
  /** We listen here, and hang up. The emulator is told that this is the adb server. */
  guard: number;
  release(): void;
}

// Above 5555 to 5585, where any adb server would connect, and below the kernel's ephemeral ports.
const FIRST_PORT = 15554;
const BLOCKS = 1000;

async function listen(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
    return server;
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") return undefined;
    throw error;
  }
}

async function isFree(port: number): Promise<boolean> {
  const server = await listen(port);
  if (server) await once(server.close(), "close");
  return server !== undefined;
}

/** The emulator binds its ports seconds after it starts. Holding the guard keeps other devices off them. */
export async function reservePorts(): Promise<Ports> {
  for (let first = FIRST_PORT; first < FIRST_PORT + 4 * BLOCKS; first += 4) {
    const ports = { console: first, adb: first + 1, grpc: first + 2, guard: first + 3 };
    const guard = await listen(ports.guard);
    if (!guard) continue;
    const free = await Promise.all([ports.console, ports.adb, ports.grpc].map(isFree));
    if (free.every(Boolean)) return { ...ports, release: () => guard.close() };
    guard.close();
  }
  throw new DroidkilnError(
    "NO_FREE_PORT",
    `No four loopback ports in a row are free from ${FIRST_PORT} to ${FIRST_PORT + 4 * BLOCKS}.`,
    "Stop some devices.",
  );
}
