// A user's own Pulumi project with a fleet in it, run by plain `pulumi up`.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Fleet } from "../../runtime/client/fleet.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { bootTimeout, droidkiln, scratchFolder, writeFiles } from "./project.ts";
import { runPulumi, tryPulumi } from "./pulumi.ts";

export const patiently = { timeout: 600_000, interval: 250 };

const PROGRAM = `
import { readFileSync } from "node:fs";
import { DeviceFleet, DeviceImage } from ${JSON.stringify(packagePath("dist/index.js"))};
const { image, runs, ...args } = JSON.parse(readFileSync("args.json", "utf8"));
// No test may install a unit on the machine that runs it.
const hosts = args.hosts ?? (typeof image === "string" ? [{}] : undefined);
args.hosts = hosts?.map((host) => ({ startAtBoot: false, ...host }));
const built = typeof image === "string" ? image : new DeviceImage("image", image);
const fleet = new DeviceFleet("ci", { image: runs ?? built, ...args });
export const { connection, watchConnection, connectionFile } = fleet;
`;

/** Its home and its Pulumi backend are its own. */
export async function fleetProject(variables: NodeJS.ProcessEnv = {}, main = "index.mjs") {
  const cwd = scratchFolder();
  const home = variables.DROIDKILN_HOME ?? join(cwd, "home");
  const options = { cwd, env: { ...variables, DROIDKILN_HOME: home } };
  const runtime = { name: "nodejs", options: { typescript: false } };
  const name = `fleet-${cwd.slice(-6)}`;
  writeFiles(cwd, { "Pulumi.yaml": { name, runtime, main }, "index.mjs": PROGRAM });
  symlinkSync(packagePath("node_modules"), join(cwd, "node_modules"));
  const attempt = (...args: string[]) => tryPulumi([...args, "--stack=dev"], options);
  const pulumi = async (...args: string[]) =>
    (await runPulumi([...args, "--stack=dev"], options)).stdout;
  const tryUp = (args: object, ...flags: string[]) => {
    writeFiles(cwd, { "args.json": JSON.stringify({ bootTimeout, ...args }) });
    return attempt("up", "--yes", "--skip-preview", ...flags);
  };
  await pulumi("stack", "init");
  const stateOf = (device: string, from = home) => join(from, "devices", device, "state");
  const serverPid = (device: string, from = home): number =>
    JSON.parse(readFileSync(join(stateOf(device, from), "server.json"), "utf8")).pid;
  return {
    ...{ cwd, home, options, attempt, pulumi, tryUp, stateOf, serverPid },
    file: join(home, "connections", "ci.lease.json"),
    async up(args: object, ...flags: string[]) {
      const { status, output } = await tryUp(args, ...flags);
      expect(status, output).toBe(0);
      return output;
    },
    outputs: async () =>
      JSON.parse(/\{[^]*\}/.exec(await pulumi("stack", "output", "--json", "--show-secrets"))[0]),
    droidkiln: (...args: string[]) => droidkiln(args, options),
    /** The engine, which is its server's only lasting child. */
    enginePid(device: string) {
      const pid = serverPid(device);
      return parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
    },
    /** Leaves nothing running, even if the stack cannot be destroyed. */
    async close() {
      await attempt("destroy", "--yes", "--skip-preview");
      await droidkiln(["fleet", "ci", "--remove"], options);
    },
  };
}

export type FleetProject = Awaited<ReturnType<typeof fleetProject>>;

export function allFree(fleet: Fleet, count: number) {
  const states = async () => (await fleet.status()).map(({ state }) => state);
  return expect.poll(states, patiently).toEqual(Array(count).fill("free"));
}
