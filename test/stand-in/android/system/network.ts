import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import type { System } from "./system.ts";

/** A rule of the filter table. */
export interface Rule {
  /** As `iptables -S` prints it, after the chain. */
  text: string;
  target: string;
  /** Whether it holds only for loopback, only for the rest, or for both. */
  loopback?: boolean;
  ports?: [number, number][];
}

const socketPath = (port: number) => `/dev/standin/tcp-${port}`;

/** The guest's TCP ports. The emulator's guest has no network, so there each is a Unix socket. */
export class Network {
  /** By program and chain. */
  rules: Record<string, Rule[]> = {};

  constructor(private readonly system: System) {}

  get isReal(): boolean {
    return this.system.properties.get("ro.hardware") === "android_x86_64";
  }

  /** Listens on every interface, and returns what closes the port and its connections. */
  listen(port: number, accept: (socket: Socket) => void): () => void {
    const sockets = new Set<Socket>();
    const server = createServer({ noDelay: true }, (socket) => {
      const loopback = socket.remoteAddress?.startsWith("127.") ?? true;
      if (!this.admits(port, loopback)) return void socket.destroy();
      sockets.add(socket.on("close", () => sockets.delete(socket)));
      accept(socket.on("error", () => socket.destroy()));
    });
    server.on("error", ({ message }) => this.system.log.write("E", "StandIn", message));
    if (this.isReal) server.listen(port, "0.0.0.0");
    else {
      const path = this.system.machine.path(socketPath(port));
      rmSync(path, { force: true });
      server.listen(path, () => chmodSync(path, 0o666));
    }
    return () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    };
  }

  /** What adbd is to open for `tcp:ADDRESS`, unless the firewall refuses it. */
  adbService(address: string): string | undefined {
    const port = Number(/^(?:localhost:|127\.0\.0\.1:)?(\d+)$/.exec(address)?.[1]);
    if (port && !this.admits(port, true)) return undefined;
    return this.isReal || !port ? `tcp:${address}` : `localfilesystem:${socketPath(port)}`;
  }

  private admits(port: number, loopback: boolean): boolean {
    const applies = (rule: Rule) =>
      (rule.loopback ?? loopback) === loopback &&
      (rule.ports?.some(([from, to]) => port >= from && port <= to) ?? true);
    return (this.rules["iptables INPUT"]?.find(applies)?.target ?? "ACCEPT") === "ACCEPT";
  }
}
