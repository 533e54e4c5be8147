import { DroidkilnError } from "../../schemas/errors.ts";
import { parseServerUrl } from "../server/addresses.ts";
import type { Endpoint } from "../server/client.ts";
import { readToken, takeSuppliedToken } from "../server/token.ts";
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
  { url, tokenFile }: Whereabouts,
): Promise<Endpoint> {
  const misuse = (message: string): Error =>
    new DroidkilnError("USAGE", message, "Give a device's name, or --url with --token-file.");
  if (url === undefined) {
    if (tokenFile !== undefined) throw misuse("--token-file needs --url.");
    return endpointOf(await findDevice(home, name));
  }
  if (name !== undefined) throw misuse("--url takes the place of a device's name.");
  const token = await (tokenFile === undefined ? takeSuppliedToken() : readToken(tokenFile));
  if (token === undefined) throw misuse("--url needs the device's token.");
  return { url: parseServerUrl(url), token };
}
