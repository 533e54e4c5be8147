import { Agent } from "node:https";
import type { Duplex } from "node:stream";
import { connect, createSecureContext } from "node:tls";
import { FLEET_SERVER_NAME } from "../../schemas/fleet.ts";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import type { AgentEndpoint } from "../server/client.ts";
import type { Hop } from "./ssh-hop.ts";

/** Shorter than the server's, so that nothing is sent on a connection that it is closing. */
const IDLE_MS = 60_000;

type Dial = () => Promise<Duplex>;

class DialingAgent extends Agent {
  readonly #dial: Dial;

  constructor(dial: Dial) {
    super({ keepAlive: true, timeout: IDLE_MS });
    this.#dial = dial;
  }

  override createConnection(
    _options: unknown,
    done: (error: Error | null, stream: Duplex) => void,
  ): undefined {
    this.#dial().then((stream) => done(null, stream), done as (error: unknown) => void);
    return undefined;
  }
}

/** The way to one of a fleet's devices. */
export interface Passage {
  dial: Dial;
  /** Each call gives connections of their own. */
  endpoint(token: string): Required<AgentEndpoint>;
}

/** Trusts the fleet's certificate alone, so a key goes to nothing else that takes a device's port. */
export function passageTo(
  { host, port }: Pick<FleetDevice, "host" | "port">,
  certificate: string,
  hop?: Hop,
): Passage {
  const secureContext = createSecureContext({ ca: certificate });
  // The last is named, because NODE_TLS_REJECT_UNAUTHORIZED would turn it off.
  const trust = { secureContext, servername: FLEET_SERVER_NAME, rejectUnauthorized: true };
  async function dial(): Promise<Duplex> {
    if (!hop) return connect({ ...trust, host, port }).setNoDelay();
    const socket = connect({ ...trust, socket: await hop.forward(port) });
    socket.ref = () => (hop.setInUse(socket, true), socket);
    socket.unref = () => (hop.setInUse(socket, false), socket);
    return socket.once("close", () => socket.unref()).ref();
  }
  const url = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return { dial, endpoint: (token) => ({ url, token, agent: new DialingAgent(dial) }) };
}
