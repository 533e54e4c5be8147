import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { codeOf, messageOf } from "../../schemas/errors.ts";
import { listen } from "../server/addresses.ts";
import { DEFAULT_ADDRESS } from "../server/protocol.ts";
import { splice } from "../server/splice.ts";

const PORTS_TRIED = 1000;

export interface LocalPortOptions {
  /** 0 lets the kernel choose. */
  port: number;
  /** Takes the next free port if that one is in use. */
  orNext?: boolean;
  /** Why a connection must not be served, or nothing. */
  guard: (socket: Socket) => Promise<string | undefined>;
  open: () => Promise<Duplex>;
  report: (line: string) => void;
}

/** Joins each connection to a loopback port with a stream from `open`. Returns the port. */
export async function openLocalPort(options: LocalPortOptions): Promise<number> {
  const { guard, open, report } = options;
  const accept = async (socket: Socket): Promise<void> => {
    const objection = await guard(socket);
    if (objection !== undefined) throw new Error(objection);
    splice(socket, await open());
  };
  const server = createServer({ noDelay: true, pauseOnConnect: true }, (socket) => {
    const { localPort = 0 } = socket.on("error", () => socket.destroy());
    accept(socket).catch((error: unknown) => {
      report(`refused a connection to port ${localPort}: ${messageOf(error)}`);
      socket.destroy();
    });
  });
  for (let port = options.port; ; port++) {
    try {
      // Whoever forwards decides when the process ends.
      return await listen(server.unref(), DEFAULT_ADDRESS, port);
    } catch (error) {
      const mayMoveOn = options.orNext && port < options.port + PORTS_TRIED;
      if (codeOf(error) !== "PORT_IN_USE" || !mayMoveOn) throw error;
    }
  }
}

export async function requireFreePort(address: string, port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  await listen(probe, address, port);
  await once(probe.close(), "close");
}
