import type { IncomingMessage, ServerResponse } from "node:http";
import { addAbortSignal, type Duplex } from "node:stream";
import type { Access } from "./access.ts";
import type { Leases } from "./leases.ts";
import type { Route, Tunnel } from "./route.ts";

/** Ties all that a holder has under way to its lease: calls, streamed answers and tunnels. */
export class Holders {
  readonly #access: Access;
  readonly #leases: Leases;
  /** A connection may carry many calls, and those of several leases in turn. */
  readonly #tied = new WeakMap<Duplex, { until: AbortSignal; untie: () => void }>();

  constructor(access: Access, leases: Leases) {
    this.#access = access;
    this.#leases = leases;
  }

  route(route: Route): Route {
    return {
      ...route,
      handle: (call) =>
        this.#during(call.request, async (until) => {
          const reply = await route.handle(call);
          if (typeof reply !== "function" || !until) return reply;
          return (response: ServerResponse) => {
            until.throwIfAborted();
            return this.#leases.track(reply(response));
          };
        }),
    };
  }

  tunnel(tunnel: Tunnel): Tunnel {
    return {
      ...tunnel,
      open: (call) =>
        this.#during(call.request, async (until) => {
          const inner = (await tunnel.open(call)).on("error", () => undefined);
          return until ? addAbortSignal(until, inner) : inner;
        }),
    };
  }

  /** Lets a connection outlive the lease, so that it can carry the answer to a release. */
  untie(socket: Duplex): void {
    this.#tied.get(socket)?.untie();
  }

  async #during<T>(
    request: IncomingMessage,
    work: (until?: AbortSignal) => T | Promise<T>,
  ): Promise<T> {
    const { until, role } = this.#access.grantOf(request);
    const mayChange = request.method !== "GET" || request.headers.upgrade !== undefined;
    if (!until && mayChange && (role === "owner" || role === "operator")) this.#leases.touch();
    if (!until) return work();
    this.#tie(request.socket, until);
    return this.#leases.track(Promise.resolve(work(until)));
  }

  #tie(socket: Duplex, until: AbortSignal): void {
    if (this.#tied.get(socket)?.until === until) return;
    const cut = (): void => void socket.destroy();
    const untie = (): void => {
      until.removeEventListener("abort", cut);
      socket.off("close", untie);
      this.#tied.delete(socket);
    };
    until.addEventListener("abort", cut);
    this.#tied.set(socket.once("close", untie), { until, untie });
  }
}
