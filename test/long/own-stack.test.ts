// Plain `pulumi up` on a user's own backend, after what only `droidkiln doctor` can help with.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { canMount, privateMounts } from "../support/mounts.ts";
import { baseSpec, execute, scratchFolder, writeFiles } from "../support/project.ts";
import { ownProjectFile } from "../support/pulumi.ts";

const configFor = (spec: string) => ({ config: { "droidkiln:spec": spec } });
const cwd = writeFiles(scratchFolder(), {
  "Pulumi.yaml": ownProjectFile(),
  "stacks/Pulumi.dev.yaml": configFor("a.yaml"),
  "stacks/Pulumi.other.yaml": configFor("a.yaml"),
  "stacks/Pulumi.slow.yaml": configFor("slow.yaml"),
  "a.yaml": { extends: baseSpec, name: "own" },
});
const backend = join(cwd, "backend");
const env = {
  ...process.env,
  PULUMI_BACKEND_URL: "file://backend",
  DROIDKILN_HOME: join(cwd, "home"),
};
const up = (stack = "dev") => ["pulumi", "up", "--yes", "--skip-preview", `--stack=${stack}`];
const destroy = (stack: string) => up(stack).with(1, "destroy");

describe.skipIf(!canMount)("a stack of the user's (needs root to mount)", () => {
  let mounts: Awaited<ReturnType<typeof privateMounts>>;
  let disk: Awaited<ReturnType<typeof mounts.disk>>;
  const pathOf = (path: string) => mounts.outside(join(backend, ".pulumi", path));
  const stateOf = (stack: string) => pathOf(`stacks/droidkiln/${stack}.json`);

  function locksOf(stack: string) {
    const folder = pathOf(`locks/organization/droidkiln/${stack}`);
    return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  }

  function attempt(...words: string[]) {
    const [program, ...args] = [...mounts.enter(cwd), ...words];
    return execute(program, args, { env });
  }

  async function run(...words: string[]) {
    const { status, output } = await attempt(...words);
    expect(status, output).toBe(0);
  }

  async function killWhen(hasCome: () => unknown, stack = "dev", lastAct = () => undefined) {
    const [program, ...args] = [...mounts.enter(cwd), ...up(stack)];
    const pulumi = spawn(program, args, { env, stdio: "ignore" });
    onTestFinished(() => void pulumi.kill("SIGKILL"));
    const ended = once(pulumi, "exit");
    await expect.poll(hasCome, { timeout: 60_000, interval: 2 }).toBe(true);
    lastAct();
    pulumi.kill("SIGKILL");
    await ended;
  }

  /** Runs the commands that it gives, and returns what it had found. */
  async function followDoctor() {
    const { stdout } = await attempt("droidkiln", "doctor", "--json");
    const { detail, fix = "" } = JSON.parse(stdout).find(({ name }) => name === "stacks");
    for (const [, command] of fix.matchAll(/`(.*?)`/g)) await run("sh", "-c", command);
    return detail;
  }

  beforeAll(async () => {
    mounts = await privateMounts();
    disk = await mounts.disk(backend);
    for (const stack of ["dev", "other", "slow"]) await run("pulumi", "stack", "init", stack);
  });
  afterAll(() => mounts.close());

  it("needs no help after a kill before any stage, and one that cut the state's metadata", async () => {
    let isDownloading = false;
    const server = createServer(() => (isDownloading = true)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const from = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a`;
    const files = [{ from, to: "/sdcard/" }];
    writeFiles(cwd, { "slow.yaml": { name: "slow", system: "android-x86-9", files } });
    const cutMetadata = () => void writeFileSync(`${stateOf("slow")}.attrs`, "");
    await killWhen(() => isDownloading, "slow", cutMetadata);
    await expect.poll(() => locksOf("slow"), { timeout: 10_000 }).toEqual([]);
    await run("pulumi", "stack", "export", "--stack=slow");
  });

  it("goes on after a kill before the program has started", async () => {
    await killWhen(() => locksOf("dev").length > 0);
    expect((await attempt(...up())).output).toContain("currently locked");
    expect(await followDoctor()).toMatch(
      /^droidkiln\/dev is locked by process \d+, which has ended$/,
    );
    await run(...up());
  });

  it("goes on after a full disk has cut its state", async () => {
    const isCut = () => !/\}\n?$/.test(readFileSync(stateOf("dev"), "utf8"));
    // Only a state that grows stays cut. The other stack keeps the stages meanwhile.
    await run(...up("other"));
    await run(...destroy("dev"));
    await disk.leave(4 * 4096);
    await killWhen(async () => isCut() && (await sleep(300), isCut()));
    await disk.empty();
    await expect.poll(() => locksOf("dev"), { timeout: 10_000 }).toEqual([]);
    const refused = await attempt(...up());
    expect(refused.status, refused.output).not.toBe(0);
    expect(await followDoctor()).toContain("the state of droidkiln/dev is cut short");
    await run(...up());
    for (const stack of ["dev", "other"]) await run(...destroy(stack));
    expect(readdirSync(join(cwd, "home", "stages"))).toEqual([]);
  });
});
