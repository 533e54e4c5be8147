// The client over node:http, which starts sooner than `fetch`, takes an agent and refuses no port.
import type { Agent } from "node:http";
import { headersOf, requestOf, type AgentEndpoint } from "../server/client.ts";
import { deviceOf, type Device } from "./device.ts";
import { HttpCaller } from "./http-caller.ts";
import { chunksOf, type Transport } from "./transport.ts";
import type { UrlOpener } from "./uploads.ts";

const STALL_MS = 60_000;

function nodeTransport(agent?: Agent): Transport {
  return (url, { body, headers, ...options }) => {
    const request = requestOf(url);
    const isStreamed = typeof body === "object";
    const size = isStreamed && "size" in body && { "content-length": body.size };
    return new Promise((resolve, reject) => {
      const sent = request(url, { ...options, headers: { ...headers, ...size }, agent });
      sent.on("error", reject).on("response", (response) => {
        // A refusal may come before the body has gone.
        if (isStreamed) response.on("end", () => sent.writableFinished || sent.destroy());
        resolve({ status: response.statusCode ?? 0, body: response });
      });
      if (!isStreamed) return void sent.end(body);
      const { pipeline } = process.getBuiltinModule("node:stream/promises");
      pipeline("size" in body ? chunksOf(body.stream()) : body, sent).catch(reject);
    });
  };
}

/** As a build downloads: through the proxy, and with no silent stall. */
export const openUrl: UrlOpener = async (url, signal) => {
  const { openSource } = await import("../provision/downloads/source.ts");
  const source = await openSource(url.href, { hasChecksum: false, stallMs: STALL_MS, signal });
  return (async function* () {
    try {
      yield* source.body;
    } finally {
      await source.close();
    }
  })();
};

export function connectTo(endpoint: AgentEndpoint, shortTransport?: Transport): Device {
  const { url, agent } = endpoint;
  const [fields, transport] = [headersOf(endpoint), nodeTransport(agent)];
  const headers = (): Record<string, string> => fields;
  return deviceOf(new HttpCaller({ url, headers, transport, shortTransport, openUrl }));
}
