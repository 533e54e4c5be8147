// Generated from fleet.schema.json by scripts/generate.ts.

export type Port = number;

/**
 * A fleet's connection file, which DROIDKILN_FLEET names or holds. It is a secret.
 */
export interface FleetConnection {
  version: 1;
  name: string;
  /**
   * The fleet's lease key, or in a watcher's file its watch key.
   */
  key: string;
  /**
   * The one certificate that every device shows, as PEM.
   */
  certificate: string;
  /**
   * Runs the fleet's relay on its SSH hosts, and nothing else.
   */
  sshPrivateKey?: string;
  /**
   * @maxItems 1024
   */
  devices: FleetDevice[];
}
export interface FleetDevice {
  name: string;
  /**
   * Where the device's TLS port is. With `ssh`, the fleet's relay on that host leads to it.
   */
  host: string;
  port: Port;
  ssh?: SshHop;
}
export interface SshHop {
  host: string;
  port: Port;
  user: string;
  /**
   * In the format of authorized_keys.
   */
  hostKey: string;
}
