import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { FLEET_PORT } from "../../../schemas/fleet.ts";
import type { FleetDevice } from "../../../schemas/generated/fleet.ts";
import { keyOf } from "../../../schemas/hash.ts";
import { MOST_DEVICES } from "../../../schemas/vm.ts";
import type { VmSource } from "../../components/device-image.ts";
import { isDeviceImage } from "../../fleet/is-device-image.ts";
import type { FleetPlan, Placement } from "../../fleet/placement.ts";
import { keptSecret } from "../../fleet/secrets.ts";
import { throwVisibly } from "../../visible-error.ts";
import { rememberBackend } from "../backend.ts";
import { declareCall } from "../declare-call.ts";
import { newKeyPair, type PlainKeyPair } from "../keys.ts";
import { needsFor } from "../machine-size.ts";
import type { MemberInput } from "./member.ts";
import { sourceOf, type VmChoice } from "./source.ts";

export interface VmPlacementArgs extends VmChoice {
  /** `count` must be a multiple of it. Default: 1. */
  devicesPerVm?: number;
}

/** What all of a fleet's VMs share. `needs` is a whole VM's. */
interface Fleet extends VmSource {
  plan: FleetPlan;
  perVm: number;
  image: pulumi.Output<string>;
  /** Tells the fleet from others of its name. */
  group: string;
  login: pulumi.Output<PlainKeyPair>;
  /** Of this `up`. */
  run: string;
  parent: pulumi.Resource;
}

/** A key pair that stays, with the `up` that made it. */
function keptKeys(
  name: string,
  run: string,
  parent: pulumi.Resource,
): pulumi.Output<PlainKeyPair & { run: string }> {
  const make = async (): Promise<string> => JSON.stringify({ ...(await newKeyPair()), run });
  return keptSecret(name, make, parent).apply((text) => JSON.parse(text) as never);
}

/** Returns its devices once they are ready. If it must be replaced, that waits for `previous`. */
function declareVm(
  fleet: Fleet,
  index: number,
  previous?: pulumi.Output<unknown>,
): pulumi.Output<FleetDevice[]> {
  const { plan, perVm, image, group, login, needs, settings, parent } = fleet;
  const name = `${group}-${index + 1}`;
  const keys = keptKeys(`${name}-host-key`, fleet.run, parent);
  const { machineType, options } = settings;
  const shape = image.apply((reference) => keyOf([reference, needs, machineType, options]));
  // New VMs start together. A `dependsOn` would chain those too, and their deletion.
  const turn = keys.run.apply((run) => (run === fleet.run ? undefined : previous));
  const replacementTrigger = pulumi.runtime.isDryRun()
    ? shape
    : pulumi.unsecret(turn.apply(() => shape));
  const vm = fleet.provider.startVm(
    {
      ...{ name, group, image, needs, labels: { "droidkiln-fleet": plan.name } },
      loginKey: pulumi.unsecret(login.publicKey),
      hostKey: { publicKey: pulumi.unsecret(keys.publicKey), privateKey: keys.privateKey },
    },
    { parent, replacementTrigger, deleteBeforeReplace: true },
  );

  const { host, port, user, hostKey } = vm;
  const names = Array.from({ length: perVm }, (_, n) => `${plan.name}-${index * perVm + n + 1}`);
  const address = host.apply((text) => (text.includes(":") ? `[${text}]` : text));
  const input: Record<keyof MemberInput, unknown> = {
    ssh: {
      host: pulumi.interpolate`${user}@${address}:${port}`,
      ...{ hostKey, privateKey: login.privateKey },
    },
    names,
    fleetKeys: plan.secrets.deviceKeys,
    jobKey: plan.secrets.sshPublicKey,
    drainTimeoutMs: plan.drainTimeoutMs,
  };
  // Its triggers make Pulumi delete it, and so drain the devices, before it replaces the VM.
  const triggers = [vm.source, pulumi.interpolate`${host}:${port}`];
  const joined = declareCall(
    `${name}-devices`,
    { provider: "fleet", resource: "member", input, triggers },
    { parent, deleteBeforeReplace: true, replacementTrigger: shape },
  );
  return joined
    .apply(() => pulumi.output({ host, port, user, hostKey }))
    .apply((ssh) =>
      names.map((own, n) => ({ name: own, host: "127.0.0.1", port: FLEET_PORT + n, ssh })),
    );
}

/** Runs a fleet on VMs that a provider starts from a kvm-vm image. Jobs reach them over SSH. */
export class VmPlacement implements Placement {
  readonly #args: VmPlacementArgs;

  constructor(args: VmPlacementArgs = {}) {
    this.#args = args;
  }

  place(plan: FleetPlan, parent: pulumi.Resource): pulumi.Output<FleetDevice[]> {
    const placed = this.#place(plan, parent);
    return pulumi.output(placed.catch(throwVisibly));
  }

  async #place(plan: FleetPlan, parent: pulumi.Resource): Promise<pulumi.Output<FleetDevice[]>> {
    const perVm = this.#devicesPerVm(plan.count);
    const built = isDeviceImage(plan.image) ? plan.image.vm : undefined;
    const source = await sourceOf(this.#args, built);
    const needs = needsFor(perVm, source.needs);
    await source.provider.check(needs);

    const image = pulumi.output(isDeviceImage(plan.image) ? plan.image.location : plan.image);
    // `prune` keeps the images that the stacks of a known backend name.
    rememberBackend();
    const stack = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()];
    const group = `${plan.name.slice(0, 36)}-${keyOf([stack, plan.name]).slice(8)}`;
    const run = randomUUID();
    const login = keptKeys(`${plan.name}-login-key`, run, parent);
    const fleet = { ...source, needs, plan, perVm, image, group, login, run, parent };

    const together = Math.max(1, Math.floor(plan.batch / perVm));
    const vms: pulumi.Output<FleetDevice[]>[] = [];
    for (let index = 0; index < plan.count / perVm; index++)
      vms.push(declareVm(fleet, index, vms[index - together]));
    return pulumi.all(vms).apply((lists) => lists.flat());
  }

  #devicesPerVm(count: number): number {
    const { devicesPerVm: perVm = 1 } = this.#args;
    if (Number.isInteger(perVm) && perVm >= 1 && perVm <= MOST_DEVICES && count % perVm === 0)
      return perVm;
    throw new DroidkilnError(
      "CONFIG_INVALID",
      `${count} devices do not go on VMs with ${perVm} each.`,
      `Make devicesPerVm a whole number from 1 to ${MOST_DEVICES}, and count a multiple of it.`,
    );
  }
}
