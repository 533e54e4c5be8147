import { DroidkilnError } from "../../schemas/errors.ts";

const statuses: Record<string, number> = {
  BAD_REQUEST: 400,
  BAD_ARGUMENTS: 400,
  USAGE: 400,
  UNAUTHORIZED: 401,
  LINK_INVALID: 401,
  FORBIDDEN: 403,
  ACTION_DENIED: 403,
  ORIGIN_REFUSED: 403,
  ROUTE_NOT_FOUND: 404,
  ACTION_UNKNOWN: 404,
  SESSION_NOT_FOUND: 404,
  TRANSFER_NOT_FOUND: 404,
  NO_DISPLAY: 404,
  DEVICE_BUSY: 409,
  LEASE_LOST: 410,
  BODY_TOO_LARGE: 413,
  LIMIT_REACHED: 429,
  UNEXPECTED: 500,
};

/** Any other failure lies with the device behind the server. */
export function httpStatusOf(code: string): number {
  return statuses[code] ?? 503;
}

export function badRequest(message: string): DroidkilnError {
  return new DroidkilnError("BAD_REQUEST", message, "docs/devices.md lists the server's routes.");
}

export function noDisplay(): DroidkilnError {
  return new DroidkilnError(
    "NO_DISPLAY",
    "This device has no display, so it has no viewer and no VNC.",
    "Build its image without `display: none`. adb works through `droidkiln forward`.",
  );
}
