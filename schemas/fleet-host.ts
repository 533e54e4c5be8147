// What the Pulumi program and fleet.mjs, which runs a fleet on one host, say to each other.
import type { Manifest } from "./generated/manifest.ts";

/** Names one fleet on one host. */
export interface Place {
  version: 1;
  fleet: string;
  /** Tells the fleet from another stack's of that name. */
  id: string;
  /** Tells the stack's entry for this host from an earlier one that spelled it otherwise. */
  place: string;
  /** Default: the host's own. */
  home?: string;
  /** A Docker engine's URL or context. */
  docker?: string;
  /** Jobs reach the host over SSH. */
  relays?: boolean;
  /** Default: ~/.ssh/authorized_keys. */
  authorizedKeysFile?: string;
}

export interface HostRequest extends Place {
  /** Whatever `droidkiln start` takes. */
  image: string;
  /** Of that image on the machine that runs Pulumi, for a host that lacks it. */
  manifest?: Pick<Manifest, "id" | "target" | "machine">;
  devices: string[];
  /** Where the devices' TLS ports listen. */
  listen: string;
  overcommit: number;
  /** Of bundles. Default: true. */
  startAtBoot?: boolean;
  bootTimeoutMs?: number;
}

export interface ApplyRequest extends HostRequest {
  /** `FleetKeys` as JSON. */
  keys: string;
  /** Given to every SSH host, so that one that no longer relays takes it out. */
  sshPublicKey?: string;
  /** The server to run bundles with. */
  server: string;
  /** The image's name in the Docker that built it. */
  source?: string;
  /** Where the image is, packed, if the host lacks it. */
  archive?: string;
  batch: number;
  drainTimeoutMs: number;
  /** A change in either makes Pulumi run the command again. */
  release: string;
  generation: string;
}

/** What the machine that runs Pulumi knows. */
export interface Origin {
  image?: { folder: string; manifest: Manifest };
}

export interface HostLook {
  home: string;
  /** The same for two entries that name one host. */
  identity: string;
  hasImage: boolean;
  /** That of the last `apply`, if all is still as it left it. */
  generation?: string;
}

export interface Engine {
  /** A URL or a context. */
  docker: string;
  /** Its host, unless that is this machine. */
  hostname?: string;
}

export interface ConnectionRequest {
  home: string;
  fleet: string;
  /** The texts of the files. */
  lease: string;
  watch: string;
  generation: string;
}

export const fleetFolder = (home: string, fleet: string): string => `${home}/fleets/${fleet}`;
export const FLEET_BUNDLE = "fleet.mjs";
