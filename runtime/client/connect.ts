import { DroidkilnError } from "../../schemas/errors.ts";
import { deviceOf, type Device } from "./device.ts";
import { HttpCaller } from "./http-caller.ts";
import { fetchTransport } from "./transport.ts";
import { fetchUrl } from "./uploads.ts";

export interface ConnectOptions {
  /** The device's server, as in http://127.0.0.1:6080. Default: DROIDKILN_URL. */
  url?: string | URL;
  /** Default, if the URL is the default too: DROIDKILN_TOKEN. */
  token?: string;
  /** Further headers, read for each request. */
  headers?: () => Record<string, string>;
  /** Replaces the default deadline of every call. */
  deadlineMs?: number;
}

/** A client for a device's server. Nothing is sent until the first action. */
export function connect(options: ConnectOptions = {}): Device {
  const environment = "process" in globalThis && options.url === undefined ? process.env : {};
  const { url = environment.DROIDKILN_URL ?? "", token = environment.DROIDKILN_TOKEN } = options;
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    const hint = "Give `url`, or set DROIDKILN_URL, as in http://127.0.0.1:6080.";
    throw new DroidkilnError("USAGE", `"${String(url)}" is not an http or https URL.`, hint);
  }
  // fetch would quote a malformed token in its error.
  if (token !== undefined && !/^[!-~]+$/.test(token.trim())) {
    const message = "A token is printable ASCII, with no space.";
    throw new DroidkilnError("TOKEN_INVALID", message, "Give the content of its `token` file.");
  }
  const bearer = token && { authorization: `Bearer ${token.trim()}` };
  const caller = new HttpCaller({
    url: parsed.origin + parsed.pathname.replace(/\/$/, ""),
    headers: () => ({ ...bearer, ...options.headers?.() }),
    transport: fetchTransport,
    openUrl: fetchUrl,
  });
  return deviceOf(caller, options);
}
