// What runs beside a device, in no supervisor's syntax.
import { join } from "node:path";
import type { Manifest } from "../../schemas/generated/manifest.ts";

export interface Service {
  name: string;
  command: string[];
  /** It starts once these are ready, and stops before they do. */
  after: Service[];
  /** It is ready once this Unix socket exists. */
  socket?: string;
  /** From SIGTERM to SIGKILL. */
  stopSeconds: number;
}

export interface DeviceSettings {
  manifest: Pick<Manifest, "machine" | "display">;
  /** The device server's command line, without the display. */
  server: string[];
  serverStopSeconds: number;
  /** Private to the device's user. */
  runFolder: string;
  displayNumber: number;
}

export interface ServicePlan {
  /** In the order in which they start. Each is restarted, with backoff, whenever it ends. */
  services: Service[];
  /** Must hold a new X cookie before any starts. */
  authorityFile?: string;
  /** A kill leaves these behind. They must be removed before any starts. */
  staleFiles: string[];
}

export function planServices(settings: DeviceSettings): ServicePlan {
  const { manifest, runFolder, displayNumber } = settings;
  const server: Service = {
    name: "device",
    command: settings.server,
    after: [],
    stopSeconds: settings.serverStopSeconds,
  };
  if (manifest.display === "none") return { services: [server], staleFiles: [] };

  const display = `:${displayNumber}`;
  // The emulator's window fills it exactly, and its toolbar falls off the right edge.
  const { width, height } = manifest.machine.screen;
  const authorityFile = join(runFolder, "Xauthority");
  const [xSocket, vncSocket] = [`/tmp/.X11-unix/X${displayNumber}`, join(runFolder, "vnc.sock")];
  const xvfb: Service = {
    name: "xvfb",
    command: [
      ...["Xvfb", display, "-screen", "0", `${width}x${height}x24`, "-auth", authorityFile],
      // "local" is the abstract socket, which all who share a network namespace can reach.
      ...["-nolisten", "tcp", "-nolisten", "local", "-noreset"],
    ],
    after: [],
    socket: xSocket,
    stopSeconds: 2,
  };
  const x11vnc: Service = {
    name: "x11vnc",
    command: [
      ...["x11vnc", "-display", display, "-auth", authorityFile, "-unixsock", vncSocket],
      ...["-rfbport", "0", "-rfbportv6", "-1", "-no6", "-noipv6", "-noremote", "-norc"],
      // System V memory runs out where many devices share a host.
      ...["-noshm", "-forever", "-shared", "-nopw", "-nosel", "-quiet"],
    ],
    after: [xvfb],
    socket: vncSocket,
    stopSeconds: 2,
  };
  const flags = ["--x-display", display, "--x-authority", authorityFile, "--vnc-socket", vncSocket];
  return {
    services: [xvfb, x11vnc, { ...server, command: [...server.command, ...flags], after: [xvfb] }],
    authorityFile,
    staleFiles: [xSocket, vncSocket, `/tmp/.X${displayNumber}-lock`],
  };
}
