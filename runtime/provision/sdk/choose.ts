import { closest } from "fastest-levenshtein";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { type Channel, CHANNELS, type Offer } from "./manifest.ts";
import { compareRevisions, matchesPin } from "./revision.ts";

export interface Wish {
  path: string;
  pin?: string;
}

/** Reads `PATH` or `PATH@REVISION`. Folder names, with `/` for `;`, are understood too. */
export function parseWish(text: string): Wish {
  const [path = "", ...pin] = text.trim().split("@");
  return { path: path.replaceAll("/", ";"), pin: pin.length > 0 ? pin.join("@") : undefined };
}

export function isWithin(offer: Offer, channel: Channel): boolean {
  return CHANNELS.indexOf(offer.channel) <= CHANNELS.indexOf(channel);
}

export function isRunnableSystem({ package: { details } }: Offer): boolean {
  return details.type === "sysImg" && ["x86_64", "x86"].includes(details.abi ?? "");
}

export function newestFirst(offers: Offer[]): Offer[] {
  return offers.toSorted((a, b) => compareRevisions(b.package.revision, a.package.revision));
}

export function describeOffers(offers: Offer[]): string {
  return offers.map((offer) => `${offer.package.revision} (${offer.channel})`).join(", ");
}

/** Names what to use in place of a system image that is missing or cannot run. */
export function systemAlternatives(path: string, catalog: Offer[]): string {
  const runnable = catalog.filter(isRunnableSystem).map((offer) => offer.package.path);
  const [, version, tag, abi] = path.split(";");
  const parts = runnable.map((candidate) => candidate.split(";"));
  const ofTag = parts.filter((other) => other[2] === tag);
  const otherAbis = ofTag
    .filter((other) => other[1] === version)
    .sort()
    .reverse();
  const level = (name = ""): number => parseFloat(name.replace("android-", "")) || 0;
  const gap = (other: string[]): number => Math.abs(level(other[1]) - level(version));
  const otherVersion = ofTag
    .filter((other) => other[3] === abi && /^android-[\d.]+$/.test(other[1] ?? ""))
    .sort((a, b) => gap(a) - gap(b))
    .slice(0, level(version) ? 1 : 0);
  const found = [...otherAbis, ...otherVersion].map((other) => other.join(";"));
  if (found.length === 0 && runnable.length > 0) found.push(closest(path, runnable));
  const suggestion = found.length > 0 ? `Use ${[...new Set(found)].join(" or ")}. ` : "";
  return `${suggestion}\`droidkiln systems\` lists what is on offer.`;
}

function unknownPackage(path: string, catalog: Offer[]): DroidkilnError {
  const paths = catalog.map((offer) => offer.package.path);
  const hint =
    path.startsWith("system-image") || paths.length === 0
      ? systemAlternatives(path, catalog)
      : `Did you mean ${closest(path, paths)}?`;
  const message = `The SDK's manifests list no ${path} for x86-64 Linux.`;
  return new DroidkilnError("SDK_PACKAGE_UNKNOWN", message, hint);
}

/** The newest revision in the channel. A pin is the user's own choice, and reaches every channel. */
export function choose({ path, pin }: Wish, channel: Channel, catalog: Offer[]): Offer {
  const offers = newestFirst(catalog.filter((offer) => offer.package.path === path));
  if (offers.length === 0) throw unknownPackage(path, catalog);
  const pinned = offers.filter((o) => pin === undefined || matchesPin(o.package.revision, pin));
  const chosen = pinned.find((o) => isWithin(o, channel)) ?? (pin ? pinned[0] : undefined);
  if (chosen) return chosen;
  throw new DroidkilnError(
    "SDK_REVISION_UNAVAILABLE",
    `${path} is not offered ${pin === undefined ? `in the ${channel} channel` : `at revision "${pin}"`}.`,
    `Pin one of: ${describeOffers(offers)}. Google drops old revisions from its manifests; an existing lock keeps its own.`,
  );
}
