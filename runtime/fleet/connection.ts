import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import { connectionFileOf, FLEET_NAME } from "../../schemas/fleet.ts";
import { firstFlaw } from "../../schemas/flaw.ts";
import type { FleetConnection } from "../../schemas/generated/fleet.ts";
import { validatorOf } from "../../schemas/validator.ts";
import { namesIn } from "../host/files.ts";

type Kind = "lease" | "watch";

const HOW_TO_GET = "`pulumi stack output fleetConnection --show-secrets` prints it.";

/** No error quotes the text, which is a secret. */
export function parseConnection(text: string, source: string): FleetConnection {
  const invalid = (cause: string, hint = HOW_TO_GET): Error =>
    new DroidkilnError("FLEET_INVALID", `${source} is no fleet's connection file: ${cause}`, hint);
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch {
    throw invalid(text.trim() === "[secret]" ? "Pulumi has hidden it." : "it is not JSON.");
  }
  const { version } = Object(value) as { version?: unknown };
  if (typeof version === "number" && version > 1)
    throw invalid(`it has format ${version}, and this droidkiln reads 1.`, "Upgrade droidkiln.");
  const validate = validatorOf("fleet");
  if (validate(value)) return value;
  throw invalid(firstFlaw(validate.errors));
}

/** The fleets whose `pulumi up` ran on this machine. */
export async function knownFleets(home: string): Promise<string[]> {
  const files = await namesIn(dirname(connectionFileOf(home, "any", "lease")));
  return files.flatMap((file) => /^(.*)\.lease\.json$/.exec(file)?.[1] ?? []);
}

function notFound(message: string, known: string[]): Error {
  const here = known.length > 0 ? ` This machine knows: ${known.join(", ")}.` : "";
  const hint = `Set DROIDKILN_FLEET to a connection file, its text, or a fleet's name.${here}`;
  return new DroidkilnError("FLEET_UNKNOWN", message, hint);
}

/**
 * `source` is a connection file, its text, or the name of a fleet that this machine made.
 * Default: DROIDKILN_FLEET, else the only such fleet.
 */
export async function readConnection(
  home: string,
  source = process.env.DROIDKILN_FLEET || undefined,
  kind: Kind = "lease",
): Promise<FleetConnection> {
  if (source !== undefined && /^\s*[{[]/.test(source))
    return parseConnection(source, "The given text");
  const known = await knownFleets(home);
  const name = source ?? (known.length === 1 ? known[0] : undefined);
  if (name === undefined) throw notFound("No fleet is named.", known);
  const own = FLEET_NAME.test(name) && existsSync(connectionFileOf(home, name, kind));
  const file = own ? connectionFileOf(home, name, kind) : name;
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    if (codeOf(error) === "EACCES") throw error;
    // It may be the secret itself, in some other encoding.
    const shown = name.length > 200 ? "of that name" : `"${name}"`;
    throw notFound(`There is no fleet or connection file ${shown}.`, known);
  });
  return parseConnection(text, file);
}
