import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatBytes } from "../../../schemas/sizes.ts";
import type { Pod, PodSpec, Quota } from "./objects.ts";
import type { CheckRequest } from "./requests.ts";

const SUFFIXES = new Map([
  ...["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].map(
    (suffix, index) => [suffix, 1000 ** (index - 3)] as const,
  ),
  ...["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map(
    (suffix, index) => [suffix, 1024 ** (index + 1)] as const,
  ),
]);

/** Reads `500m`, `5Gi` or `1e3`. */
export function parseQuantity(text = "0"): number {
  const [, amount, suffix = ""] = /^(.*?)([a-z]*)$/i.exec(text) ?? [];
  return Number(amount) * (SUFFIXES.get(suffix) ?? NaN);
}

const sum = (amounts: number[]): number => amounts.reduce((total, each) => total + each, 0);

/** What one pod takes of a quota's entry, such as `pods`, `cpu` or `limits.memory`. */
function usageOf({ containers }: PodSpec, entry: string): number {
  if (entry === "pods" || entry === "count/pods") return 1;
  const name = entry.replace(/^(requests|limits)\./, "");
  return sum(
    containers.map(({ resources: { requests, limits } = {} }) =>
      // A limit alone is also the request.
      parseQuantity((entry.startsWith("limits.") ? undefined : requests?.[name]) ?? limits?.[name]),
    ),
  );
}

function format(entry: string, amount: number): string {
  return /memory|storage/.test(entry) ? formatBytes(amount) : String(Number(amount.toFixed(3)));
}

/** `own` are the fleet's pods of today, whose share comes back as they are replaced. */
export function requireQuota(request: CheckRequest, quotas: Quota[], own: Pod[]): void {
  const { count, namespace, template } = request;
  // A quota with a scope may not count these pods. The rollout shows whether it does.
  const general = quotas.filter(({ spec }) => !spec.scopes?.length && !spec.scopeSelector);
  const entries = general.flatMap(({ metadata, spec, status }) =>
    Object.entries(spec.hard ?? {}).map(([entry, hard]) => {
      const each = usageOf(template.spec, entry);
      const held = sum(own.map((pod) => usageOf(pod.spec, entry)));
      const others = Math.max(parseQuantity(status.used?.[entry]) - held, 0);
      const left = Math.max(parseQuantity(hard) - others, 0);
      // A fleet may always shrink, even where a lowered quota is already exceeded.
      const grows = count * each > held;
      return { quota: metadata.name, entry, each, left, grows, room: wholeTimes(each, left) };
    }),
  );
  const [tightest] = entries
    .filter(({ grows, room }) => grows && room < count)
    .sort((one, other) => one.room - other.room);
  if (!tightest) return;
  const { quota, entry, each, left, room } = tightest;
  throw new DroidkilnError(
    "FLEET_TOO_LARGE",
    `The quota "${quota}" of namespace ${namespace} has room for ${room} of ${count} devices. They need ${format(entry, count * each)} of ${entry}, and it leaves them ${format(entry, left)}.`,
    room > 0 ? `Raise the quota, or lower the count to ${room}.` : "Raise the quota.",
  );
}

/** Thousandths of a core are not exact in binary. */
function wholeTimes(part: number, whole: number): number {
  return Math.floor(whole / part + 1e-9);
}
