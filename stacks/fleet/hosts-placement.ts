import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError, reportOf } from "../../schemas/errors.ts";
import type { Origin } from "../../schemas/fleet-host.ts";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import { throwVisibly } from "../visible-error.ts";
import { invalidFleet, type FleetHostArgs } from "./args.ts";
import { runHere } from "./fleet-runtime.ts";
import { HostPart, type Survey } from "./host-part.ts";
import { isDeviceImage } from "./is-device-image.ts";
import type { FleetPlan, Placement } from "./placement.ts";
import { sharesOf } from "./shares.ts";

/** No host is changed until all are known to have room. */
async function surveyAll(parts: HostPart[], reference: string, id: string): Promise<Survey[]> {
  const origin = (await runHere("origin", reference)) as Origin;
  const onEach = <T>(work: (part: HostPart, index: number) => Promise<T>): Promise<T[]> =>
    Promise.all(
      parts.map((part, index) =>
        work(part, index).catch((error: unknown) => {
          const { code, message, hint } = reportOf(error);
          throw new DroidkilnError(code, `On ${part.name}: ${message}`, hint);
        }),
      ),
    );
  const surveys = await onEach((part) => part.survey(reference, id, origin));
  if (new Set(surveys.map(({ look }) => look.identity)).size < surveys.length)
    throw invalidFleet("Two of the fleet's hosts are the same one.", "Name it once.");
  if (!pulumi.runtime.isDryRun())
    await onEach((part, index) => part.supply(surveys[index] as Survey));
  return surveys;
}

/** Runs a fleet on machines that exist: this one, SSH hosts and Docker engines. */
export class HostsPlacement implements Placement {
  readonly #hosts: FleetHostArgs[];

  constructor(hosts: FleetHostArgs[]) {
    this.#hosts = hosts;
  }

  place(plan: FleetPlan, parent: pulumi.Resource): pulumi.Output<FleetDevice[]> {
    const { name, count, image, secrets } = plan;
    const parts = sharesOf(name, count, this.#hosts).map((share) => new HostPart(plan, share));
    const surveys = pulumi
      .all([isDeviceImage(image) ? image.imageId : image, pulumi.unsecret(secrets.id)])
      .apply(([reference, id]) => surveyAll(parts, reference, id).catch(throwVisibly));
    // One host after another, so that a new image stops at the first device that fails.
    let dependsOn: pulumi.Resource[] = [];
    const placed = parts.map((part, index) => {
      const survey = surveys.apply((all) => all[index] as Survey);
      const { rollout, devices } = part.declare(survey, { parent, dependsOn });
      dependsOn = [rollout];
      return devices;
    });
    return pulumi.all(placed).apply((lists) => lists.flat());
  }
}
