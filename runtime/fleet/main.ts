// The entry of fleet.mjs, which runs a fleet on one host and needs only Node.
// Usage: node fleet.mjs COMMAND [ARGUMENTS]. A request is JSON, on stdin or as the argument.
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { DroidkilnError, formatReport, reportOf } from "../../schemas/errors.ts";
import type { ApplyRequest, HostRequest, Origin, Place } from "../../schemas/fleet-host.ts";
import { homeFolder } from "../../schemas/home.ts";
import { isNodeTooOld, OLDEST_NODE } from "../../schemas/system-packages.ts";

const [command = "", ...args] = process.argv.slice(2);
const [first = "", second = "", third] = args;

// Pulumi's provider hangs on a very long line, and can garble two streams.
const report = (line: string): void => console.log(line.slice(0, 500));
const request = async <T>(): Promise<T> =>
  (first ? JSON.parse(first) : await json(process.stdin)) as T;

/** What a command returns is its last line. */
const commands: Record<string, () => Promise<unknown>> = {
  async origin() {
    const { BundleRunner } = await import("./host/bundle-runner.ts");
    return { image: await new BundleRunner(homeFolder(), "").findImage(first) } satisfies Origin;
  },
  engine: async () => (await import("./host/docker-runner.ts")).describeEngine(args[0]),
  pack: async () => (await import("../provision/image-archive.ts")).packImage(first, second),
  look: async () => (await import("./host/operations.ts")).look(await request<HostRequest>()),
  async apply() {
    const { apply } = await import("./host/operations.ts");
    return apply(await request<ApplyRequest>(), fileURLToPath(import.meta.url), report);
  },
  async remove() {
    await (await import("./host/operations.ts")).removePlace(await request<Place>(), report);
  },
  keep: async () => (await import("./host/keeper.ts")).keep(first, second, third),
  async relay() {
    const runner = await (
      await import("./host/operations.ts")
    ).runnerOf({ home: first, fleet: second });
    const { relay } = await import("./host/relay.ts");
    await relay(async () => (await runner.slots()).map(({ port }) => port));
  },
  "write-connection": async () =>
    (await import("./connection-files.ts")).writeConnection(await request()),
  "remove-connection": async () =>
    (await import("./connection-files.ts")).removeConnection(await request()),
};

try {
  process.umask(0o077);
  // A rollout goes on to its end if its SSH connection is lost.
  process.stdout.on("error", () => undefined);
  if (isNodeTooOld(process.versions.node)) {
    const hint = `Install Node ${OLDEST_NODE} or newer there.`;
    throw new DroidkilnError("NODE_TOO_OLD", `The host has Node ${process.versions.node}.`, hint);
  }
  const run = commands[command];
  if (!run) throw new Error(`fleet.mjs has only: ${Object.keys(commands).join(", ")}.`);
  const result = await run();
  process.stdout.write(result === undefined ? "" : `${JSON.stringify(result)}\n`, () =>
    process.exit(0),
  );
} catch (error) {
  console.log(formatReport(reportOf(error)));
  if (process.env.DROIDKILN_DEBUG) console.log(error);
  // Over SSH, only the output of a command that succeeds is handed on.
  process.exit(command === "look" ? 0 : 2);
}
