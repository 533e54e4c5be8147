import { readConnection } from "../../runtime/fleet/connection.ts";
import { membersOf, statusOf } from "../../runtime/fleet/members.ts";
import type { MemberStatus } from "../../runtime/fleet/protocol.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { FLEET_NAME } from "../../schemas/fleet.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { table, type Outcome } from "../cli/outcome.ts";

function row({
  name,
  state,
  image = "",
  holder,
  heldSeconds = 0,
  problem,
}: MemberStatus): string[] {
  const held = holder && `${holder}, for ${formatDuration(heldSeconds * 1000)}`;
  return [name, state, image, held ?? problem ?? ""];
}

async function removeFleet(name = ""): Promise<Outcome> {
  if (!FLEET_NAME.test(name))
    throw new DroidkilnError(
      "USAGE",
      "--remove needs a fleet's name.",
      "`droidkiln devices` shows its devices.",
    );
  const { removeAbandoned } = await import("../../runtime/fleet/host/abandoned.ts");
  const removed = await removeAbandoned(name);
  if (removed.length === 0)
    return { json: { removed }, text: `No device of ${name} is here.`, no: true };
  return { json: { removed }, text: `Removed ${removed.join(", ")}.` };
}

export async function fleet(
  source: string | undefined,
  { remove }: { remove?: boolean },
): Promise<Outcome> {
  if (remove) return removeFleet(source);
  const connection = await readConnection(homeFolder(), source);
  const devices = await Promise.all(membersOf(connection).map(statusOf));
  return {
    json: { name: connection.name, devices },
    text:
      devices.length === 0
        ? `${connection.name} has no device.`
        : table([["DEVICE", "STATE", "IMAGE", "HOLDER"], ...devices.map(row)]),
    no: devices.some(({ state }) => state === "unreachable"),
  };
}
