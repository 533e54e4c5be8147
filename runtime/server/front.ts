import type { Server } from "node:http";
import type { Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import type { ErrorReport } from "../../schemas/errors.ts";
import type { Access } from "./access.ts";
import type { ActionService } from "./actions/service.ts";
import { listen } from "./addresses.ts";
import { Connections } from "./connections.ts";
import type { Membership } from "./fleet-keys.ts";
import { Holders } from "./holders.ts";
import { createDeviceServer } from "./http.ts";
import { Leases, type LeaseEvent } from "./leases.ts";
import type { Log } from "./log.ts";
import { Metrics } from "./metrics.ts";
import type { Condition } from "./protocol.ts";
import type { Route, Tunnel } from "./route.ts";
import { leaseRoutes } from "./routes/leases.ts";
import { thumbnailRoute } from "./routes/thumbnail.ts";

/** Node must have a limit. That of `Connections` comes first. */
const HANDSHAKE_MS = 3600_000;

export interface FrontOptions {
  device: {
    name: string;
    manifest: { id: string };
    condition: Condition;
    reset(options: { forget: true }): Promise<unknown>;
    on(event: "failure", listener: (error: ErrorReport, logs: string) => void): unknown;
  };
  access: Access;
  routes: Route[];
  tunnels: Tunnel[];
  membership?: Membership;
  actions: Pick<ActionService, "call" | "forget">;
  /** Ends the server, for its supervisor to replace. */
  stop: () => void;
  log: Log;
}

function describe(event: LeaseEvent): string {
  if (event.event === "reset") return `clean again after ${event.seconds} s`;
  return event.event === "lease_granted"
    ? `leased to ${event.holder}`
    : `the lease of ${event.holder} ended: ${event.ending}`;
}

function leasesOf({ device, actions, stop, log }: FrontOptions, metrics: Metrics): Leases {
  const leases = new Leases({
    condition: () => device.condition,
    async reset() {
      await actions.forget();
      await device.reset({ forget: true });
    },
    giveUp(cause) {
      log(`stopping, as the device cannot be made clean: ${cause}`, { event: "reset_failed" });
      stop();
    },
    tell(event) {
      metrics.record(event);
      log(describe(event), event);
    },
  });
  device.on("failure", () => leases.end("failed"));
  return leases;
}

async function serveTls(
  server: Server,
  connections: Connections,
  { keys, address, port }: Membership,
): Promise<void> {
  const options = { cert: keys.certificate, key: keys.privateKey, noDelay: true };
  const tls = createTlsServer(
    { ...options, handshakeTimeout: HANDSHAKE_MS, keepAlive: true },
    (socket) => server.emit("connection", socket),
  );
  tls.on("connection", (socket: Socket) => connections.add(socket));
  // A handshake that runs out of time is only reported, not closed.
  tls.on("tlsClientError", (_error, socket) => socket.destroy());
  await listen(tls, address, port);
  server.once("close", () => tls.close());
}

/** The device's HTTP server, with metrics. In a fleet it has leases, and already listens for TLS. */
export async function openFront(options: FrontOptions): Promise<Server> {
  const { device, access, membership, log } = options;
  const image = device.manifest.id;
  const metrics: Metrics = new Metrics({
    ...{ device: device.name, image, fleet: membership?.keys.fleet },
    state: () => (leases?.status ?? device.condition).state,
  });
  const leases = membership && leasesOf(options, metrics);
  let failure: ErrorReport | undefined;
  device.on("failure", (error, logs) => {
    const { code } = (failure = error);
    metrics.countFailure(code);
    if (leases) log(`the guest has failed: ${code}`, { event: "failure", code, logs });
  });
  const routes = [...options.routes.map((route) => metrics.counted(route)), metrics.route];
  if (!membership || !leases) return createDeviceServer(access, routes, options.tunnels);

  access.admit(membership.keys.ownerKey, "owner");
  access.admit(membership.keys.watchKey, "viewer");
  access.admit(membership.keys.leaseKey, "anyone");
  const [holders, connections] = [new Holders(access, leases), new Connections()];
  const server = createDeviceServer(
    access,
    [
      ...routes.map((route) => holders.route(route)),
      holders.route(thumbnailRoute(options.actions)),
      ...leaseRoutes({ access, leases, holders }, () => ({ image, failure })),
    ],
    options.tunnels.map((tunnel) => holders.tunnel(tunnel)),
    connections,
  );
  await serveTls(server, connections, membership);
  return server;
}
