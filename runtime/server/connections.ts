import type { Socket } from "node:net";
import { peerDeadline } from "../host/peer-deadline.ts";
import { limits } from "./limits.ts";

interface Connection {
  socket: Socket;
  /** Requests and tunnels under way. */
  uses: number;
  /** It has shown a credential. */
  isKnown: boolean;
  liftDeadline: () => void;
}

/** The same for a TLS socket and the plain one beneath it. */
const nameOf = ({ remoteAddress, remotePort, localAddress, localPort }: Socket): string =>
  [remoteAddress, remotePort, localAddress, localPort].join(" ");

const closeWhenIdle = (socket: Socket): (() => void) =>
  peerDeadline(limits.idleMs, () => socket.destroy());

/** A server's connections. An idle one is closed in the end, and a stranger's makes room for a new one. */
export class Connections {
  /** The oldest comes first. */
  readonly #open = new Map<string, Connection>();
  readonly #bySocket = new WeakMap<Socket, Connection>();

  add(socket: Socket): void {
    const name = nameOf(socket);
    const connection = { socket, uses: 0, isKnown: false, liftDeadline: closeWhenIdle(socket) };
    this.#open.get(name)?.liftDeadline();
    this.#open.set(name, connection);
    this.#bySocket.set(socket, connection);
    socket.once("close", () => {
      connection.liftDeadline();
      if (this.#open.get(name) === connection) this.#open.delete(name);
    });
    if (this.#open.size > limits.connections) this.#closeOldestStranger();
  }

  /** Keeps it open until the returned function is called. */
  use(socket: Socket): () => void {
    const connection = this.#bySocket.get(socket);
    if (!connection) return () => undefined;
    connection.liftDeadline();
    connection.uses++;
    return () => {
      if (--connection.uses === 0 && !socket.destroyed)
        connection.liftDeadline = closeWhenIdle(socket);
    };
  }

  markKnown(socket: Socket): void {
    const connection = this.#bySocket.get(socket);
    if (connection) connection.isKnown = true;
  }

  #closeOldestStranger(): void {
    for (const [name, { socket, isKnown }] of this.#open) {
      if (isKnown) continue;
      this.#open.delete(name);
      return void socket.destroy();
    }
  }
}
