import { chosenDevice, endpointAt } from "../client/choose.ts";
import type { Endpoint } from "../server/client.ts";
import { findDevice } from "./registry.ts";
import { endpointOf } from "./status.ts";

export interface Whereabouts {
  url?: string;
  tokenFile?: string;
}

/** The server of a device in the registry, or of any other by its URL. */
export async function locateDevice(
  home: string,
  name: string | undefined,
  given: Whereabouts,
): Promise<Endpoint> {
  const { device, url, tokenFile } = chosenDevice({
    device: name,
    url: given.url,
    tokenFile: given.tokenFile,
  });
  if (url === undefined) return endpointOf(await findDevice(home, device));
  const endpoint = await endpointAt(url, tokenFile);
  // A browser that we open must not inherit it.
  delete process.env.DROIDKILN_TOKEN;
  return endpoint;
}
