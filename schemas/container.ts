// What whoever runs a device's container must know of it.

/** Where things are in droidkiln's containers. */
export const paths = {
  /** A bundle, as the QEMU target makes one. */
  image: "/opt/droidkiln/image",
  server: "/opt/droidkiln/server.mjs",
  runtime: "/opt/droidkiln/runtime.mjs",
  /** The device. It is persistent if a volume is mounted here. */
  state: "/data",
  /** Sockets, and what else lasts for one start. */
  run: "/tmp/droidkiln",
  /** A builder's DROIDKILN_HOME. */
  home: "/var/lib/droidkiln",
};

/** A number, so that Kubernetes can tell that it is not root. No distribution gives it out. */
export const USER_ID = "6080";
export const USER = `${USER_ID}:${USER_ID}`;

export const SERVER_PORT = 6080;

/** Longer than the device server takes to stop a guest that does not answer. */
export const STOP_SECONDS = 100;
