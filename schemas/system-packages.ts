// Debian's packages for an emulator's host. They float: an image's manifest records their versions.

export const DEFAULT_BASE = "debian:13-slim";

const emulatorLibraries = [
  ...["libdbus-1-3", "libfontconfig1", "libgl1", "libnss3", "libpulse0", "libx11-6", "libxcb1"],
  ...["libxcomposite1", "libxcursor1", "libxdamage1", "libxext6", "libxfixes3", "libxi6", "zlib1g"],
];

/** ffmpeg gives a recording its sound, and zstd packs stages for a shared cache. */
export const containerPackages = [
  ...["ca-certificates", "ffmpeg", "nodejs", "supervisor", "tini", "zstd"],
  ...emulatorLibraries,
];

export const vmPackages = [
  ...["ca-certificates", "dbus", "ffmpeg", "iproute2", "passt"],
  ...emulatorLibraries,
];

/** The libraries are those that the emulator's window loads. */
export const displayPackages = [
  ...["x11vnc", "xvfb"],
  ...["libice6", "libsm6", "libx11-xcb1", "libxkbfile1", "libxtst6"],
];

export const OLDEST_NODE = "20.19";

export function isNodeTooOld(version: string): boolean {
  return version.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0;
}
