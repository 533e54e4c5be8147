// What a place to run devices must supply. `DeviceFleet` does the rest.
import type * as pulumi from "@pulumi/pulumi";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import type { DeviceImage } from "../components/device-image.ts";

/** Made once, and the same in every later `up`. All are Pulumi secrets. */
export interface FleetSecrets {
  /** `FleetKeys` as JSON, for each server's DROIDKILN_FLEET_KEYS or DROIDKILN_FLEET_KEYS_FILE. */
  deviceKeys: pulumi.Output<string>;
  /** Tells this fleet from another of its name. */
  id: pulumi.Output<string>;
  /** The connection file's SSH key, for devices that are reached with `ssh`. */
  sshPublicKey: pulumi.Output<string>;
  sshPrivateKey: pulumi.Output<string>;
}

/** Checked, and with its defaults. */
export interface FleetPlan {
  /** `[a-z][a-z0-9-]*`, at most 40 characters. */
  name: string;
  /** Or an image's id, its name in a registry, or its reference in a cloud. */
  image: DeviceImage | pulumi.Input<string>;
  /** From 0 to 1024. */
  count: number;
  /** How many devices a new image replaces at a time. */
  batch: number;
  bootTimeoutMs?: number;
  /** How long a replacement waits for a lease to end. */
  drainTimeoutMs: number;
  secrets: FleetSecrets;
}

export interface Placement {
  /**
   * Declares what runs `count` device servers, each with `--exit-on-failure` under something that
   * restarts it. Checks capacity first. Returns where jobs find them, known once they are ready.
   */
  place(plan: FleetPlan, parent: pulumi.Resource): pulumi.Output<FleetDevice[]>;
}
