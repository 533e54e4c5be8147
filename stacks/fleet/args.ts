import type * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../schemas/errors.ts";
import { FLEET_NAME } from "../../schemas/fleet.ts";
import { suggest } from "../../schemas/nearest.ts";
import { optionalDuration, parseDuration } from "../../schemas/sizes.ts";
import type { DeviceImage } from "../components/device-image.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import type { FleetPlan, Placement } from "./placement.ts";

const MOST_DEVICES = 1024;
const LARGEST_DEFAULT_BATCH = 5;

/** With neither `ssh` nor `docker`, this machine. */
export interface FleetHostArgs {
  /** A Linux machine with Node and QEMU, as `[USER@]HOST[:PORT]` or in full. */
  ssh?: string | SshArgs;
  /** A Docker engine: a URL as in DOCKER_HOST, or the name of a context. */
  docker?: string;
  /**
   * The name under which jobs find the host. Its devices' TLS ports then listen on all its addresses.
   * Default: jobs come through SSH, or from this machine, or to a remote Docker's own name.
   */
  address?: string;
  /** Goes into the names of its devices. Default: the host's name. */
  name?: string;
  /** How many of the fleet's devices it takes. Default: an even share of the rest. */
  count?: number;
  /** How many times over the devices may be promised the host's memory and cores. Default: 1. */
  overcommit?: number;
  /** Where sshd looks for the user's keys. Default: ~/.ssh/authorized_keys. */
  authorizedKeysFile?: string;
  /** Whether bundles come back after the host's reboot, by a systemd unit. Default: true. */
  startAtBoot?: boolean;
}

export interface DeviceFleetArgs {
  /** Or whatever `droidkiln start` takes. A host that lacks the image gets it from this machine. */
  image: DeviceImage | pulumi.Input<string>;
  count: number;
  /** Default: where the image was built. */
  hosts?: FleetHostArgs[];
  /** Kubernetes or a cloud, in place of `hosts`. */
  placement?: Placement;
  /** How many devices a new image replaces at a time. Default: a quarter, from 1 to 5. */
  batch?: number;
  /** How long a device that must go may first finish its lease. Default: `30m`. */
  drainTimeout?: string;
  /** The longest wait for one boot. Default: 10 minutes with KVM, 60 without. */
  bootTimeout?: string;
}

export function invalidFleet(message: string, hint: string): Error {
  return new DroidkilnError("FLEET_INVALID", message, hint);
}

export function requireWhole(name: string, value: number, least: number): void {
  if (Number.isInteger(value) && value >= least && value <= MOST_DEVICES) return;
  throw invalidFleet(
    `A fleet's \`${name}\` cannot be ${JSON.stringify(value)}.`,
    `Give a whole number from ${least} to ${MOST_DEVICES}.`,
  );
}

/** JavaScript and stack config have no compiler to find a misspelt key. */
export function refuseUnknown(what: string, given: object, known: string[]): void {
  const key = Object.keys(given).find((each) => !known.includes(each));
  if (key === undefined) return;
  const message = `${what} takes no \`${key}\`.${suggest(key, known)}`;
  throw invalidFleet(message, `It takes: ${known.join(", ")}.`);
}

export function planFleet(name: string, args: DeviceFleetArgs): Omit<FleetPlan, "secrets"> {
  if (!FLEET_NAME.test(name)) {
    const hint = "Use up to 40 lower-case letters, digits and dashes, and begin with a letter.";
    throw invalidFleet(`"${name}" cannot name a fleet.`, hint);
  }
  const known = ["image", "count", "hosts", "placement", "batch", "drainTimeout", "bootTimeout"];
  refuseUnknown("A fleet", args, known);
  const { image, count, drainTimeout = "30m", bootTimeout } = args;
  if (!image)
    throw invalidFleet("The fleet has no `image`.", "Give a DeviceImage, or an image's id.");
  if (args.hosts && args.placement)
    throw invalidFleet("`placement` takes the place of `hosts`.", "Give only one.");
  requireWhole("count", count, 0);
  const { batch = Math.max(1, Math.min(Math.floor(count / 4), LARGEST_DEFAULT_BATCH)) } = args;
  requireWhole("batch", batch, 1);
  return {
    ...{ name, image, count, batch, drainTimeoutMs: parseDuration(drainTimeout) },
    bootTimeoutMs: optionalDuration(bootTimeout),
  };
}
