import { PassThrough } from "node:stream";
import { openAdbTunnel, openGuestPort } from "../adb-tunnel.ts";
import { parsePort } from "../addresses.ts";
import type { Device } from "../device.ts";
import type { Tunnel } from "../route.ts";
import { duplexOf } from "../splice.ts";
import { ViewOnlyFilter } from "../view-only.ts";

export function tunnelsOf(device: Device): Tunnel[] {
  return [
    {
      path: "/api/tunnels/vnc",
      needs: "viewer",
      async open({ role }) {
        const vnc = await device.screen.connect();
        return role === "viewer" ? duplexOf(new ViewOnlyFilter(), vnc, new PassThrough()) : vnc;
      },
    },
    { path: "/api/tunnels/adb", needs: "owner", open: () => openAdbTunnel(device.guest) },
    {
      path: "/api/tunnels/tcp/*",
      needs: "owner",
      open: ({ parameter }) => openGuestPort(device.guest, parsePort(parameter)),
    },
  ];
}
