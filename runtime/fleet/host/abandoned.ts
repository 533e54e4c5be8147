import { glance } from "../../container/images.ts";
import { labels } from "../../container/layout.ts";
import { describeEngine } from "./docker-runner.ts";
import { removePlace, runnerOf } from "./operations.ts";

/** Does on this host, and in its Docker, what a lost stack's `destroy` would. Returns the devices' names. */
export async function removeAbandoned(fleet: string): Promise<string[]> {
  const engines = (await glance(labels.summary)) ? [(await describeEngine()).docker] : [];
  const removed: string[] = [];
  for (const docker of [undefined, ...engines]) {
    const slots = await (await runnerOf({ fleet, docker })).slots();
    for (const { id, runs } of new Map(slots.map((slot) => [slot.runs.place, slot])).values()) {
      const place = { version: 1, fleet, id, place: runs.place, docker, relays: !docker } as const;
      await removePlace(place, () => undefined);
    }
    removed.push(...slots.map(({ name }) => name));
  }
  return removed;
}
