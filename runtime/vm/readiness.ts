import { existsSync } from "node:fs";
import { DroidkilnError, parseReport } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { VM_TARGET } from "../../schemas/vm.ts";
import { instanceOf } from "../display/systemd.ts";
import { pollUntil } from "../host/deadline.ts";
import { unitNames } from "./layout.ts";
import { deviceNumbers, readSettings } from "./settings.ts";
import { journalOf, systemctl } from "./systemctl.ts";
import { START_SECONDS } from "./units.ts";

/** A unit that has restarted this often while we watch is not about to work. */
const MOST_RESTARTS = 2;

/** For a unit's ExecStartPost. systemd would not notice the service's end while this runs. */
export async function awaitOwnService(isReady: () => Promise<boolean>): Promise<void> {
  const hasEnded = (): boolean => !existsSync(`/proc/${process.env.MAINPID ?? "none"}`);
  await pollUntil(async () => hasEnded() || isReady(), START_SECONDS * 1000);
  if (hasEnded()) process.exitCode = 1;
}

type UnitState = Record<"Id" | "ActiveState" | "NRestarts", string>;

async function statesOf(units: string[]): Promise<UnitState[]> {
  const blocks = (await systemctl("show", "--property=Id,ActiveState,NRestarts", ...units)).trim();
  const pairsOf = (block: string): string[][] => block.split("\n").map((line) => line.split("="));
  return blocks.split("\n\n").map((block) => Object.fromEntries(pairsOf(block)) as UnitState);
}

async function failureOf(unit: string, code: string, what: string): Promise<DroidkilnError> {
  const journal = await journalOf(unit);
  const cause = parseReport(journal);
  const look = `On the host, \`journalctl -u ${unit}\` has its log.`;
  return new DroidkilnError(
    code,
    `${unit} ${what}:\n${journal.replace(/^(error|hint): /gm, "").trim()}`,
    cause ? `${cause.hint} ${look}` : look,
  );
}

/** Waits until every device is ready, and HTTPS is served. A unit that keeps failing ends the wait. */
export async function awaitDevices(timeoutMs = START_SECONDS * 1000): Promise<void> {
  const settings = await readSettings();
  const instances = (name: string): string[] =>
    deviceNumbers(settings).map((device) => instanceOf(name, device));
  const needed = [...instances("device"), ...(settings.domain ? [unitNames.https] : [])];
  const watched = [unitNames.setup, ...["network", "xvfb", "x11vnc"].flatMap(instances), ...needed];
  const atFirst = await statesOf(watched);
  let waitingFor: string | undefined;
  const areReady = async (): Promise<boolean> => {
    const states = await statesOf(watched);
    const failing = states.find(
      ({ Id, ActiveState, NRestarts }, index) =>
        (Id === unitNames.setup && ActiveState === "failed") ||
        Number(NRestarts) - Number(atFirst[index]?.NRestarts) >= MOST_RESTARTS,
    );
    if (failing) throw await failureOf(failing.Id, "DEVICE_FAILED", "does not start");
    waitingFor = states.find(
      ({ Id, ActiveState }) => needed.includes(Id) && ActiveState !== "active",
    )?.Id;
    return waitingFor === undefined;
  };
  if (await pollUntil(areReady, timeoutMs)) return;
  const what = `was not ready in ${formatDuration(timeoutMs)}`;
  throw await failureOf(waitingFor ?? VM_TARGET, "BOOT_TIMEOUT", what);
}
