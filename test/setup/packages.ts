import { existsSync, readFileSync } from "node:fs";
import { qemuTargetPrograms, type Needs } from "../../scripts/setup/system-packages.ts";

const versionFile = "/etc/debian_version";
const debian = existsSync(versionFile) ? parseInt(readFileSync(versionFile, "utf8")) : 0;

/** Each program that the tests run, and its Debian package. */
export const testPackages: Needs = {
  ...qemuTargetPrograms,
  unshare: "util-linux",
  ip: "iproute2",
  sshd: { "apt-get": "openssh-server", unwantedUnits: ["ssh.socket", "ssh.service"] },
  "ssh-keygen": "openssh-client",
  adb: "adb",
  Xvfb: "xvfb",
  x11vnc: "x11vnc",
  chromium: "chromium",
  dockerd: "docker.io",
  docker: debian >= 13 ? "docker-cli" : "docker.io",
  "docker-registry": { "apt-get": "docker-registry", unwantedUnits: ["docker-registry.service"] },
  pasta: "passt",
  skopeo: "skopeo",
  strace: "strace",
  aapt: "aapt",
  ffprobe: "ffmpeg",
  "systemd-nspawn": "systemd-container",
};
