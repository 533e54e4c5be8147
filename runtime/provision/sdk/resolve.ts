import { DroidkilnError } from "../../../schemas/errors.ts";
import type { SdkRequest } from "../../../schemas/generated/lock.ts";
import type { SdkLock, SdkPackage } from "../../../schemas/generated/sdk.ts";
import type { Mirror } from "../../../schemas/mirrors.ts";
import { fetchCatalog } from "./catalog.ts";
import {
  choose,
  describeOffers,
  isRunnableSystem,
  parseWish,
  systemAlternatives,
  type Wish,
} from "./choose.ts";
import { licenseHash, type Offer } from "./manifest.ts";
import { compareRevisions } from "./revision.ts";

function requireRunnable(system: Offer, catalog: Offer[]): void {
  if (isRunnableSystem(system)) return;
  const { path, details } = system.package;
  throw new DroidkilnError(
    "SDK_SYSTEM_UNSUPPORTED",
    details.type === "sysImg"
      ? `${path} cannot run: the Linux emulator needs an x86_64 or x86 image.`
      : `${path} is not a system image.`,
    systemAlternatives(path, catalog),
  );
}

/** One wish a package, in order. A pin outranks a bare mention. */
function mergeWishes(wishes: Wish[]): Wish[] {
  const pins = new Map<string, string | undefined>();
  for (const { path, pin } of wishes) {
    const earlier = pins.get(path);
    if (earlier && pin && earlier !== pin) {
      const message = `${path} is pinned to both ${earlier} and ${pin}.`;
      throw new DroidkilnError("SDK_CONFLICT", message, "Remove one of the pins.");
    }
    pins.set(path, pin ?? earlier);
  }
  return [...pins].map(([path, pin]) => ({ path, pin }));
}

function requireMinimum(
  user: SdkPackage,
  used: SdkPackage,
  minimum: string,
  catalog: Offer[],
): void {
  const suffices = ({ revision }: SdkPackage): boolean => compareRevisions(revision, minimum) >= 0;
  if (suffices(used)) return;
  const enough = catalog.filter(
    (offer) => offer.package.path === used.path && suffices(offer.package),
  );
  throw new DroidkilnError(
    "SDK_CONFLICT",
    `${user.path} needs ${used.path} ${minimum} or newer, not ${used.revision}.`,
    enough.length > 0
      ? `Pin ${used.path} to one of: ${describeOffers(enough)}.`
      : `No such ${used.path} is on offer; choose an older package.`,
  );
}

/** Pins the system image, the emulator, platform-tools, `packages` and all that they depend on. */
export async function resolveSdk(
  request: Pick<SdkRequest, "system"> & Partial<SdkRequest>,
  mirrors: readonly Mirror[],
): Promise<SdkLock> {
  const { packages = [], channel = "stable" } = request;
  const system = parseWish(request.system);
  const wishes = mergeWishes([
    system,
    { path: "emulator", pin: request.emulatorVersion },
    { path: "platform-tools" },
    ...packages.map(parseWish),
  ]);
  const catalog = await fetchCatalog(mirrors);
  requireRunnable(choose(system, channel, catalog), catalog);
  const chosen = new Map(wishes.map((wish) => [wish.path, choose(wish, channel, catalog)]));
  // A map's iterator also visits what is added meanwhile.
  for (const offer of chosen.values()) {
    for (const { path, minRevision = "0" } of offer.package.dependencies ?? []) {
      const dependency = chosen.get(path) ?? choose({ path }, channel, catalog);
      chosen.set(path, dependency);
      requireMinimum(offer.package, dependency.package, minRevision, catalog);
    }
  }
  const offers = [...chosen.values()];
  const texts = new Map(offers.map((offer) => [offer.package.license, offer.licenseText]));
  return {
    packages: offers.map((offer) => offer.package),
    licenses: [...texts].sort().map(([id, text]) => ({ id, hash: licenseHash(text) })),
  };
}
