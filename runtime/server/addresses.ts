import { once } from "node:events";
import { isIP, type AddressInfo, type Server } from "node:net";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { DEFAULT_ADDRESS } from "./protocol.ts";

export function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new DroidkilnError("USAGE", `"${text}" is not a port.`, "Give a number from 1 to 65535.");
}

export function parseAddress(text = DEFAULT_ADDRESS): string {
  if (text === "localhost") return DEFAULT_ADDRESS;
  if (isIP(text)) return text;
  throw new DroidkilnError(
    "USAGE",
    `"${text}" is not an IP address.`,
    "Give one of this host's addresses, or 0.0.0.0 for all. The port goes in --port.",
  );
}

/** A server's URL, with no page, final slash, query or fragment. */
export function parseServerUrl(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol))
    return `${url.origin}${url.pathname.replace(/\/(vnc\.html)?$/, "")}`;
  throw new DroidkilnError(
    "USAGE",
    `"${text}" is not an http or https URL.`,
    "Give one such as http://127.0.0.1:6080.",
  );
}

/** Returns the port, which the kernel chooses if `port` is 0. */
export async function listen(server: Server, address: string, port: number): Promise<number> {
  await once(server.listen(port, address), "listening").catch((error: unknown) => {
    throw codeOf(error) === "EADDRINUSE"
      ? new DroidkilnError(
          "PORT_IN_USE",
          `Port ${port} of ${address} is in use.`,
          "Choose another port, or stop what holds it.",
        )
      : new DroidkilnError(
          "LISTEN_FAILED",
          `Cannot listen on port ${port} of ${address}: ${messageOf(error)}`,
          "Give one of this host's addresses, and a port above 1023.",
        );
  });
  return (server.address() as AddressInfo).port;
}
