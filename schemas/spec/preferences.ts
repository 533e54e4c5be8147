import type { Settings } from "../generated/manifest.ts";
import { suggest } from "../nearest.ts";
import type { SystemChoice } from "./hardware.ts";
import type { SpecReader } from "./reader.ts";

export interface Preferences {
  locale?: string;
  timezone?: string;
  settings: Settings;
  run: string[];
}

function readLocale(reader: SpecReader, { id, kind }: SystemChoice): string | undefined {
  const { locale } = reader.spec;
  if (locale === undefined) return undefined;
  if (!kind.root)
    reader.refuse(["locale"], `needs root, which ${id} lacks. Use a google_apis or default image.`);
  // Also as in a LANG variable: de_DE.UTF-8.
  const tag = locale
    .trim()
    .replaceAll("_", "-")
    .replace(/\.utf-?8$/i, "");
  if (/^[a-z]{2,3}(-[a-z]{4})?(-([a-z]{2}|\d{3}))?$/i.test(tag))
    return new Intl.Locale(tag).toString();
  reader.refuse(
    ["locale"],
    `must be a language tag such as de-DE or zh-Hans-CN, but it is "${locale}".`,
  );
  return undefined;
}

function readTimezone(reader: SpecReader): string | undefined {
  const timeZone = reader.spec.timezone?.trim().replaceAll(" ", "_");
  if (timeZone === undefined) return undefined;
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    // Intl may answer with a zone's former name, so its spelling is taken only to mend the case.
    const mendsCase =
      known.toLowerCase() === timeZone.toLowerCase() || !/^([A-Z][\w+-]*\/?)+$/.test(timeZone);
    if (/^[a-z]/i.test(known)) return mendsCase ? known : timeZone;
  } catch {
    // Refused below.
  }
  const zones = Intl.supportedValuesOf("timeZone");
  const inCity = zones.filter((zone) => zone.toLowerCase().endsWith(`/${timeZone.toLowerCase()}`));
  const advice =
    inCity.length === 1 ? ` Did you mean "${inCity.join()}"?` : suggest(timeZone, zones);
  reader.refuse(["timezone"], `is not an IANA time zone.${advice}`);
  return undefined;
}

function readSettings({ spec }: SpecReader, implied: Record<string, string>): Settings {
  const { global, secure, system } = spec.settings ?? {};
  const tables = Object.entries({ global: { ...implied, ...global }, secure, system });
  const asText = (table: Record<string, string | number | boolean> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(table).map(([name, value]) => [
        name,
        String(typeof value === "boolean" ? Number(value) : value),
      ]),
    );
  return Object.fromEntries(tables.map(([name, table]) => [name, asText(table)]));
}

export function readPreferences(
  reader: SpecReader,
  system: SystemChoice,
  proxy: string | undefined,
): Preferences {
  const timezone = readTimezone(reader);
  const implied: Record<string, string> = {};
  // Otherwise the network would set the zone back.
  if (timezone) implied.auto_time_zone = "0";
  // The guest reaches the host's loopback as 10.0.2.2.
  if (proxy && system.engine === "qemu")
    implied.http_proxy = proxy.replace(/^(localhost|127\.0\.0\.1):/, "10.0.2.2:");
  return {
    locale: readLocale(reader, system),
    timezone,
    settings: readSettings(reader, implied),
    run: reader.spec.run ?? [],
  };
}
