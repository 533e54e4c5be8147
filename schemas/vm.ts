// Where things are on a kvm-vm machine, and what it tells of its devices.

export const vmPaths = {
  /** The stages' DROIDKILN_HOME. It belongs to the devices' user. */
  home: "/var/lib/droidkiln",
  /** Only root writes here. */
  programs: "/opt/droidkiln",
  runtime: "/opt/droidkiln/runtime.mjs",
  server: "/opt/droidkiln/server.mjs",
  image: "/opt/droidkiln/image",
  config: "/etc/droidkiln",
  settings: "/etc/droidkiln/vm.json",
  /** For every device. `token.N` beside it is device N's alone. */
  token: "/etc/droidkiln/token",
  fleetKeys: "/etc/droidkiln/fleet-keys",
};

export const VM_USER = "droidkiln";
export const VM_TARGET = "android-desktop.target";
export const MOST_DEVICES = 64;

/** Where systemd looks for programs. A build finds the same Node as the units will. */
export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export interface VmFile {
  path: string;
  content: string;
  mode: "0600" | "0644";
}

export interface VmDevice {
  number: number;
  /** Where its plain HTTP server is, on the VM. */
  address: string;
  port: number;
  /** Its HTTPS address, or else its address as the VM sees it. */
  url: string;
  token: string;
  state: string;
}

export type CaptureKind = "first-boot" | "final";

/** Devices count from 1. */
export const devicePort = (device: number): number => 6079 + device;

/** A name of its own keeps one device's page from another's cookies and storage. */
export const deviceHostname = (domain: string, device: number): string =>
  device === 1 ? domain : `${device}.${domain}`;
