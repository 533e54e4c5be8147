import type { Duplex } from "node:stream";
import { createWebSocketStream, WebSocket } from "ws";
import { headersOf, readAnswer, unreachable, type AgentEndpoint } from "./client.ts";

/** Opening a guest's port can take this long without KVM. */
const OPEN_TIMEOUT_MS = 210_000;

/** `name` is `adb`, `vnc` or `tcp/PORT`. */
export function openTunnel(endpoint: AgentEndpoint, name: string): Promise<Duplex> {
  const webSocket = new WebSocket(`${endpoint.url}/api/tunnels/${name}`, {
    headers: headersOf(endpoint),
    agent: endpoint.agent,
    handshakeTimeout: OPEN_TIMEOUT_MS,
    perMessageDeflate: false,
  });
  // Made at once: a VNC server speaks first, and its words come with the handshake.
  const stream = createWebSocketStream(webSocket);
  return new Promise((resolve, reject) => {
    stream.on("error", (error) => reject(unreachable(endpoint, error)));
    webSocket.once("open", () => resolve(stream));
    webSocket.once("unexpected-response", (_request, response) => {
      void readAnswer(endpoint, response)
        .catch(reject)
        .finally(() => webSocket.terminate());
    });
  });
}
