import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { join } from "shlex";
import type { ConnectionRequest } from "../../schemas/fleet-host.ts";
import { connectionFileOf, type FleetKeys } from "../../schemas/fleet.ts";
import type { FleetConnection, FleetDevice } from "../../schemas/generated/fleet.ts";
import { homeFolder } from "../../schemas/home.ts";
import { VmPlacement } from "../providers/fleet/vm-placement.ts";
import { declareLocalCommand } from "../targets/local-command.ts";
import { unlockIfKilled } from "../unlock.ts";
import { visibleError } from "../visible-error.ts";
import { planFleet, type DeviceFleetArgs } from "./args.ts";
import { bundles } from "./fleet-runtime.ts";
import { HostsPlacement } from "./hosts-placement.ts";
import { isDeviceImage } from "./is-device-image.ts";
import type { FleetSecrets, Placement } from "./placement.ts";
import { keptSecret, makeSecrets, type Secrets } from "./secrets.ts";

function placementOf({ placement, hosts, image }: DeviceFleetArgs): Placement {
  if (placement) return placement;
  if (hosts || !isDeviceImage(image)) return new HostsPlacement(hosts ?? [{}]);
  return image.vm ? new VmPlacement() : new HostsPlacement([{ ssh: image.ssh }]);
}

function sharedWithPlacement(fleet: string, secrets: pulumi.Output<Secrets>): FleetSecrets {
  return {
    deviceKeys: secrets.apply(({ keys }) => JSON.stringify({ ...keys, fleet } satisfies FleetKeys)),
    id: secrets.id,
    sshPublicKey: secrets.ssh.publicKey,
    sshPrivateKey: secrets.ssh.privateKey,
  };
}

function connectionText(
  name: string,
  devices: FleetDevice[],
  { keys, ssh }: Secrets,
  key: string,
): string {
  const sshPrivateKey = devices.some((device) => device.ssh) ? ssh.privateKey : undefined;
  const { certificate } = keys;
  return JSON.stringify({
    version: 1,
    name,
    key,
    certificate,
    sshPrivateKey,
    devices,
  } satisfies FleetConnection);
}

/** Many devices of one image, which jobs lease one at a time and always get clean. */
export class DeviceFleet extends pulumi.ComponentResource {
  /** The connection file's text, a secret. It is all that a job needs, as DROIDKILN_FLEET. */
  readonly connection: pulumi.Output<string>;
  /** Another, with which one sees every screen and the metrics, and can lease nothing. */
  readonly watchConnection: pulumi.Output<string>;
  /** Where this machine has the connection file. */
  readonly connectionFile: pulumi.Output<string>;
  /** Known once they are ready. */
  readonly devices: pulumi.Output<FleetDevice[]>;

  constructor(name: string, args: DeviceFleetArgs, options?: pulumi.ComponentResourceOptions) {
    super("droidkiln:index:DeviceFleet", name, {}, options);
    unlockIfKilled();
    let secrets: pulumi.Output<Secrets>;
    try {
      const plan = planFleet(name, args);
      const make = async (): Promise<string> => JSON.stringify(await makeSecrets());
      secrets = keptSecret(`${name}-keys`, make, this).apply((text) => JSON.parse(text) as Secrets);
      const shared = sharedWithPlacement(name, secrets);
      this.devices = placementOf(args).place({ ...plan, secrets: shared }, this);
    } catch (error) {
      throw visibleError(error);
    }
    const textWith = (key: "leaseKey" | "watchKey"): pulumi.Output<string> =>
      pulumi
        .all([this.devices, secrets])
        .apply(([devices, all]) => connectionText(name, devices, all, all.keys[key]));
    this.connection = textWith("leaseKey");
    this.watchConnection = textWith("watchKey");
    this.connectionFile = this.#writeFiles(name);
    // `prune` keeps a cloud's image for as long as some stack's state names it.
    const image = isDeviceImage(args.image) ? args.image.location : args.image;
    this.registerOutputs({ image, devices: this.devices, connectionFile: this.connectionFile });
  }

  #writeFiles(fleet: string): pulumi.Output<string> {
    const home = homeFolder();
    const file = connectionFileOf(home, fleet, "lease");
    // On a machine that lacks the files, a new one has them written again.
    const stamp = connectionFileOf(home, fleet, "generation");
    const isWritten = existsSync(file) && existsSync(stamp);
    const generation = isWritten
      ? readFileSync(stamp, "utf8").trim()
      : JSON.stringify(randomUUID());
    const run = (verb: string): string =>
      `exec ${join(["node", bundles.fleet, `${verb}-connection`])}`;
    const { stdout } = declareLocalCommand(
      `${fleet}-connection`,
      {
        create: run("write"),
        delete: run("remove"),
        stdin: pulumi
          .all([this.connection, this.watchConnection])
          .apply(([lease, watch]) =>
            JSON.stringify({ home, fleet, lease, watch, generation } satisfies ConnectionRequest),
          ),
      },
      { parent: this },
    );
    return pulumi.unsecret(stdout.apply(() => file));
  }
}
