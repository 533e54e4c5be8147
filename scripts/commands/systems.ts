import type { Channel } from "../../runtime/provision/sdk/manifest.ts";
import { licenseText, listSystems } from "../../runtime/provision/sdk/catalog.ts";
import { formatReport, reportOf } from "../../schemas/errors.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { sdkKindOf, systems, type SystemKind } from "../../schemas/spec/catalog.ts";
import { say, table, type Outcome } from "../cli/outcome.ts";
import { mirrorsOf } from "./inputs.ts";

interface Offer {
  system: string;
  engine: string;
  api: string;
  revision?: string;
  size: number;
  lacks: string[];
}

function lacksOf(kind: SystemKind | undefined): string[] {
  return (["root", "launcher", "touch"] as const).filter((ability) => kind?.[ability] === false);
}

export async function listAllSystems(options: {
  channel?: Channel;
  mirror?: string[];
}): Promise<Outcome> {
  const offers = Object.entries(systems.isos).map(([system, kind]): Offer => ({
    system,
    engine: "qemu",
    api: String(kind.api),
    size: kind.download?.size ?? 0,
    lacks: lacksOf(kind),
  }));
  // The catalogue is worth listing even when Google cannot be reached.
  const packages = await listSystems(mirrorsOf(options), options).catch((error: unknown) =>
    say(formatReport(reportOf(error))),
  );
  for (const { path, revision, size, details } of packages ?? []) {
    offers.push({
      system: path,
      engine: "emulator",
      api: details.apiLevel ?? "",
      revision,
      size,
      lacks: lacksOf(sdkKindOf(path)),
    });
  }
  const rows = offers.map(({ system, engine, api, revision = "", size, lacks }) => [
    system,
    engine,
    api,
    revision,
    formatBytes(size),
    lacks.join(", "),
  ]);
  return {
    json: offers,
    text: table([["SYSTEM", "ENGINE", "API", "REVISION", "DOWNLOAD", "LACKS"], ...rows]),
    no: !packages,
  };
}

export async function showLicense(id: string, options: { mirror?: string[] }): Promise<Outcome> {
  const text = await licenseText(id, mirrorsOf(options));
  return { json: { id, text }, text };
}
