import type { Service } from "./services.ts";

/** A list repeats its key. */
export type Section = Record<string, string | number | string[]>;

export interface Unit {
  Unit: Section;
  Service?: Section;
  Install?: Section;
}

/** Tells our files from the user's. */
export const UNIT_HEADER = "# Written by droidkiln. Change it with `systemctl edit`.";

/** Restarts after 1 s, and after up to a minute if it keeps failing. It never gives up. */
export const restarting = {
  Unit: { StartLimitIntervalSec: 0 },
  Service: {
    Restart: "always",
    RestartSec: 1,
    RestartSteps: 6,
    RestartMaxDelaySec: 60,
    // Otherwise one failed start would fail whatever waits for this unit, for good.
    RestartMode: "direct",
  },
};

/** `%i` and `$NAME` keep their meaning, so no text of a user's belongs here. */
export function commandLine(words: string[]): string {
  const odd = words.find((word) => !/^[\w@%+=:,./${}-]+$/.test(word));
  if (odd !== undefined) throw new Error(`A unit's command cannot hold ${JSON.stringify(odd)}.`);
  return words.join(" ");
}

export function renderUnit(unit: Unit): string {
  const sections = (Object.entries(unit) as [string, Section][]).map(([name, entries]) => {
    const lines = Object.entries(entries).flatMap(([key, values]) =>
      [values].flat().map((value) => `${key}=${value}`),
    );
    return `[${name}]\n${lines.join("\n")}\n`;
  });
  return [UNIT_HEADER, ...sections].join("\n");
}

export const instanceOf = (name: string, instance: string | number = "%i"): string =>
  `android-${name}@${instance}.service`;

/** One instance for each device. `awaitSocket` is a command that ends once its last word accepts a connection. */
export function unitOf(service: Service, awaitSocket: string[]): Required<Omit<Unit, "Install">> {
  const before = service.after.map(({ name }) => instanceOf(name));
  const ready = service.socket ? [commandLine([...awaitSocket, service.socket])] : [];
  return {
    Unit: {
      Description: `${service.name} of Android device %i`,
      Requires: before,
      After: before,
      ...restarting.Unit,
    },
    Service: {
      Type: "exec",
      ExecStart: commandLine(service.command),
      ExecStartPost: ready,
      ...restarting.Service,
      // Only the service itself is asked to stop, so it can stop its children in order.
      KillMode: "mixed",
      TimeoutStopSec: service.stopSeconds,
    },
  };
}
