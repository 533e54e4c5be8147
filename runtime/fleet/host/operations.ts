import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DroidkilnError } from "../../../schemas/errors.ts";
import {
  FLEET_BUNDLE,
  fleetFolder,
  type ApplyRequest,
  type HostLook,
  type HostRequest,
  type Place,
} from "../../../schemas/fleet-host.ts";
import { homeFolder } from "../../../schemas/home.ts";
import { withLock } from "../../host/file-lock.ts";
import { namesIn, readIfPresent, remove, writeJson } from "../../host/files.ts";
import type { Image } from "../../provision/images.ts";
import { writeToken } from "../../server/token.ts";
import { BundleRunner } from "./bundle-runner.ts";
import { requireCapacity } from "./capacity.ts";
import { describeEngine, DockerRunner } from "./docker-runner.ts";
import { authorize, isAuthorized } from "./authorized-keys.ts";
import { Rollout, versionOf } from "./rollout.ts";
import { nameTaken, noImage, type FleetRunner, type Slot } from "./runner.ts";
import { VmRunner } from "./vm-runner.ts";

/** A rollout that lost its SSH connection may still be running. */
const LOCK_TIMEOUT_MS = 2 * 3600_000;

/** Says that a place is in use, and once its rollout is done, which one that was. */
interface PlaceRecord {
  version: 1;
  generation?: string;
}

const homeOf = ({ home }: Pick<Place, "home">): string =>
  home === undefined ? homeFolder() : resolve(home);
const folderOf = (place: Place): string => fleetFolder(homeOf(place), place.fleet);
const recordOf = (place: Place): string => join(folderOf(place), "places", `${place.place}.json`);

export async function runnerOf(
  place: Pick<Place, "home" | "fleet" | "docker"> & { image?: string },
): Promise<FleetRunner> {
  const [home, { fleet, docker, image }] = [homeOf(place), place];
  if (docker !== undefined) return new DockerRunner(home, fleet, await describeEngine(docker));
  const vm = new VmRunner(home, fleet);
  return (await vm.isMeant(image)) ? vm : new BundleRunner(home, fleet);
}

function exclusively<T>(place: Place, work: () => Promise<T>): Promise<T> {
  const file = join(homeOf(place), "locks", `fleet@${place.fleet}.lock`);
  return withLock(file, { timeoutMs: LOCK_TIMEOUT_MS }, work);
}

async function ownSlots(runner: FleetRunner, place: Place): Promise<Slot[]> {
  const slots = await runner.slots();
  if (slots.some(({ id }) => id !== place.id)) throw nameTaken(place);
  return slots;
}

async function check(
  runner: FleetRunner,
  request: HostRequest,
  manifest: NonNullable<HostRequest["manifest"]>,
): Promise<void> {
  if (manifest.target !== runner.target) {
    throw new DroidkilnError(
      "TARGET_UNSUPPORTED",
      `${manifest.id} is of the ${manifest.target} target, which this kind of host does not run.`,
      'An image in Docker needs a host such as { docker: "ssh://USER@HOST" }, a bundle { ssh: "USER@HOST" }, and a kvm-vm image the host that it was built on.',
    );
  }
  const [{ devices, overcommit }, slots] = [request, await ownSlots(runner, request)];
  const added = devices.filter((device) => !slots.some(({ name }) => name === device)).length;
  // A fleet that is too large already must be able to stay as it is, and to shrink.
  if (added === 0 && slots.every(({ runs }) => runs.image === manifest.id)) return;
  const { machine } = manifest;
  requireCapacity(await runner.room(), { machine, count: devices.length, added, overcommit });
}

async function isAsWanted(
  runner: FleetRunner,
  request: HostRequest,
  image: Image,
): Promise<boolean> {
  const slots = await runner.slots();
  const fits = ({ name, runs }: Slot): boolean =>
    request.devices.includes(name) && isDeepStrictEqual(runs, versionOf(request, image));
  if (slots.length !== request.devices.length || !slots.every(fits)) return false;
  return (!request.relays || (await isAuthorized(request))) && runner.isTended(request);
}

/** Changes nothing. Throws if the fleet cannot run here. */
export async function look(request: HostRequest): Promise<HostLook> {
  const runner = await runnerOf(request);
  const { identity } = await runner.room();
  const image = await runner.findImage(request.image);
  const manifest = image?.manifest ?? request.manifest;
  // Docker may yet find it in a registry.
  if (!manifest && request.docker === undefined) throw noImage(request.image);
  if (manifest) await check(runner, request, manifest);
  const isSettled = image !== undefined && (await isAsWanted(runner, request, image));
  const record = isSettled ? await readIfPresent<PlaceRecord>(recordOf(request)) : undefined;
  const { generation } = record ?? {};
  return { home: homeOf(request), identity, hasImage: image !== undefined, generation };
}

/** `bundle` is this program, of which the keeper, the relay and `destroy` need a copy. Returns the ports. */
export function apply(
  request: ApplyRequest,
  bundle: string,
  report: (line: string) => void,
): Promise<Record<string, number>> {
  return exclusively(request, async () => {
    const runner = await runnerOf(request);
    await ownSlots(runner, request);
    await writeJson(recordOf(request), { version: 1 } satisfies PlaceRecord);
    await writeToken(join(folderOf(request), FLEET_BUNDLE), await readFile(bundle, "utf8"));
    const image = await runner.prepare(request, report);
    await check(runner, request, image.manifest);
    await new Rollout(runner, request, report).run(versionOf(request, image));
    await runner.tidy(image);
    if (request.sshPublicKey !== undefined)
      await authorize(homeOf(request), request, request.relays ? request.sshPublicKey : undefined);
    const { generation } = request;
    await writeJson(recordOf(request), { version: 1, generation } satisfies PlaceRecord);
    return Object.fromEntries((await runner.slots()).map(({ name, port }) => [name, port]));
  });
}

/** Stops the devices at once, held or not. Those that a later entry for this host has taken over stay. */
export function removePlace(place: Place, report: (line: string) => void): Promise<void> {
  return exclusively(place, async () => {
    const runner = await runnerOf(place);
    const slots = await runner.slots();
    const own = slots.filter(({ id, runs }) => id === place.id && runs.place === place.place);
    await Promise.all(own.map(({ name }) => runner.remove(name)));
    report(`${own.length} devices are removed`);
    const isLast = own.length === slots.length;
    if (isLast) await runner.tidy();
    if (place.relays && !slots.some((slot) => slot.id === place.id && !own.includes(slot)))
      await authorize(homeOf(place), place);
    await remove(recordOf(place));
    if (isLast && (await namesIn(join(folderOf(place), "places"))).length === 0)
      await remove(folderOf(place));
  });
}
