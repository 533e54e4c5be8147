// What the device server, its clients and the viewer agree on. It imports nothing of Node.
import type { ErrorReport } from "../../schemas/errors.ts";
import type { Display, Screen } from "../../schemas/generated/manifest.ts";
import type { Facts } from "./facts.ts";

export const DEFAULT_PORT = 6080;
export const DEFAULT_ADDRESS = "127.0.0.1";

/** Carries a session's key. On a WebSocket, the key follows this name among the subprotocols. */
export const SESSION_HEADER = "droidkiln-session";

export type DeviceState = "starting" | "ready" | "suspended" | "failed" | "stopping";

/** Each may do what those before it may. `owner` holds the token; the two before it are sessions. */
export const roles = ["anyone", "viewer", "operator", "owner"] as const;
export type Role = (typeof roles)[number];

export interface Condition {
  state: DeviceState;
  progress?: string;
  error?: ErrorReport;
}

/** What a caller with no credential learns. */
export interface Health {
  state: DeviceState;
  progress?: string;
  error?: Pick<ErrorReport, "code">;
}

export interface Status extends Condition {
  role: Role;
  name: string;
  image: string;
  android: string;
  display: Display;
  screen: Screen;
  facts?: Facts;
}

/** The screen as Android lays it out now. */
export interface Geometry {
  /** Quarter turns, clockwise, of the content within the engine's picture. */
  rotation: number;
  width: number;
  height: number;
}

export interface LinkRequest {
  viewOnly?: boolean;
  /** Where the browser will find this server, if a proxy stands between them. */
  origin?: string;
}

/** The code is in the fragment, which no server or proxy logs and no link preview spends. */
export function signInLink(base: string, code: string): string {
  return `${base.replace(/\/$/, "")}/vnc.html#code=${code}`;
}

/** Where a server that listens on `address` is reached from its own host. */
export function localUrl(address: string, port: number): string {
  const host = { "0.0.0.0": DEFAULT_ADDRESS, "::": "::1" }[address] ?? address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
