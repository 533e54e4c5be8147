import { DroidkilnError } from "../../../schemas/errors.ts";
import type { ApplyRequest, HostRequest, Place } from "../../../schemas/fleet-host.ts";
import type { TargetName } from "../../../schemas/generated/manifest.ts";
import type { Image } from "../../provision/images.ts";

/** All that decides whether a device must be replaced, and is needed to start it again. */
export interface Version {
  image: string;
  /** Two builds of one id have different disks. */
  builtAt: string;
  /** The image's folder, or its name in Docker. */
  source: string;
  listen: string;
  place: string;
}

/** One device of a fleet on a host. */
export interface Slot {
  name: string;
  /** The fleet's. */
  id: string;
  /** Its TLS port, which a replacement keeps. */
  port: number;
  runs: Version;
}

/** A device to start. With no port it gets a free one. */
export type WantedSlot = Omit<Slot, "port"> & { port?: number };

export interface Room {
  /** Tells this host from any other. */
  identity: string;
  cores: number;
  memoryMib: number;
  /** What droidkiln's other devices there may take. */
  takenMib: number;
  /** Unknown for a Docker engine. */
  freeDiskBytes?: number;
}

/** What runs a fleet's devices on one host. Each method can be run again after a kill. */
export interface FleetRunner {
  /** Of the images that it runs. */
  readonly target: TargetName;
  /** Where this process finds the devices' ports, if not where they listen. */
  readonly reachedAt?: string;
  findImage(reference: string): Promise<Image | undefined>;
  room(): Promise<Room>;
  /** The devices of any fleet of this name. */
  slots(): Promise<Slot[]>;
  /** Whether what heals the devices is running. */
  isTended(request: HostRequest): Promise<boolean>;
  /** Brings the image here if it is missing, keeps it here, and starts the healing. */
  prepare(request: ApplyRequest, report: (line: string) => void): Promise<Image>;
  /** Starts a device that does not exist. */
  start(request: ApplyRequest, slot: WantedSlot): Promise<Slot>;
  /** With `keepLogs`, returns their folder. */
  remove(name: string, keepLogs?: boolean): Promise<string | undefined>;
  /** Lets go of every image but `inUse`. With none, of all that the fleet had here. */
  tidy(inUse?: Image): Promise<void>;
}

/** Below the range from which Linux takes the ports of outgoing connections. */
export const LAST_PORT = 32000;

export function noPort(): Error {
  const message = `No port up to ${LAST_PORT} is free.`;
  return new DroidkilnError("PORT_IN_USE", message, "Stop what holds them.");
}

export function noImage(reference: string): Error {
  return new DroidkilnError(
    "IMAGE_NOT_FOUND",
    `Neither this host nor the machine that runs Pulumi has the image "${reference}".`,
    "Build it on either, or move it with `droidkiln export` and `import`.",
  );
}

export function nameTaken({ fleet }: Place): Error {
  return new DroidkilnError(
    "FLEET_EXISTS",
    `Another stack has a fleet named ${fleet} on this host.`,
    `Choose another name, or destroy that stack. If its state is lost, run \`droidkiln fleet ${fleet} --remove\` on the host.`,
  );
}
