// What droidkiln relies on in Pulumi's language host and command provider, official or stand-in.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LocalWorkspace, type EngineEvent } from "@pulumi/pulumi/automation/index.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { standInsOnPath } from "../stand-in/pulumi/plugins.ts";
import { makeKey, startSshd, type Sshd } from "../support/sshd.ts";

// Shaped like our own project: compiled ESM below dist/, run by the language host.
const projectFile = `name: contract
runtime: { name: nodejs, options: { typescript: false } }
main: dist/program.js
stackConfigDir: stacks
`;
const program = `
import { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { readFileSync } from "node:fs";

const config = new pulumi.Config("contract");
const { crash, ...args } = JSON.parse(readFileSync("../command.json", "utf8"));
// On Node 20 the runner takes half a minute to colour a stack trace.
if (crash) throw Object.assign(new pulumi.RunError(crash), { stack: undefined });
const Command = args.connection ? remote.Command : local.Command;
const command = new Command("it", { stdin: config.getSecret("secret"), ...args });
export const { stdout, stderr, stdin } = command;
export const settings = config.getObject("settings");
`;

async function project() {
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-contract-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const path = (name: string) => join(folder, name);
  for (const name of ["dist", "stacks", "state"]) await mkdir(path(name));
  await symlink(join(import.meta.dirname, "../../node_modules"), path("node_modules"));
  await writeFile(path("package.json"), '{ "type": "module" }');
  await writeFile(path("Pulumi.yaml"), projectFile);
  await writeFile(path("dist/program.js"), program);
  const envVars = {
    PULUMI_BACKEND_URL: `file://${path("state")}`,
    PULUMI_CONFIG_PASSPHRASE: "",
  };
  const stack = await LocalWorkspace.createStack({ stackName: "a", workDir: folder }, { envVars });
  const events: EngineEvent[] = [];
  const declare = (args: object) => writeFile(path("command.json"), JSON.stringify(args));
  return {
    folder,
    path,
    stack,
    declare,
    async up(args: object, signal?: AbortSignal) {
      await declare(args);
      return stack.up({ onEvent: (event) => events.push(event), signal });
    },
    statusLines: () =>
      events
        .map((event) => event.diagnosticEvent)
        .filter((event) => event?.ephemeral && event.urn?.endsWith("::it"))
        .map((event) => event?.message.trim()),
    journal: async () => (await readFile(path("journal"), "utf8")).trimEnd().split("\n"),
  };
}

test.skipIf(process.env.DROIDKILN_OFFICIAL_PLUGINS !== "1")(
  "no plugin is a stand-in where the official ones are demanded",
  () => expect(standInsOnPath()).toEqual([]),
);

describe("a local command", () => {
  test("gets config, secrets, folder and environment, and streams its output", async () => {
    const { folder, path, stack, up, statusLines } = await project();
    await stack.setAllConfig({
      "contract:settings": { value: '{"cores":2}' },
      "contract:secret": { value: "hunter2", secret: true },
    });
    const { outputs } = await up({
      create: 'cat > received; echo "$WORD"; pwd -P; echo; echo aside >&2',
      dir: folder,
      environment: { WORD: "two  'words'" },
      logging: "stdout",
    });
    expect(outputs.settings?.value).toEqual({ cores: 2 });
    expect(await readFile(path("received"), "utf8")).toBe("hunter2");
    expect(outputs.stdin).toEqual({ value: "hunter2", secret: true });
    expect(await readFile(path("state/.pulumi/stacks/contract/a.json"), "utf8")).not.toContain(
      "hunter2",
    );
    expect(outputs.stdout).toEqual({ value: `two  'words'\n${folder}\n`, secret: false });
    expect(outputs.stderr?.value).toBe("aside");
    expect(statusLines().filter(Boolean)).toEqual(["two  'words'", folder]);
  });

  test("is previewed, kept, updated, replaced and deleted in a known order", async () => {
    const { folder, path, stack, declare, up, journal } = await project();
    const script = (verb: string) =>
      `echo ${verb} $(cat) $PULUMI_COMMAND_STDOUT >> journal; echo from-${verb}`;
    const first = {
      create: script("create"),
      delete: script("delete"),
      dir: folder,
      stdin: "one",
      triggers: ["same", 1],
    };
    await declare(first);
    expect((await stack.preview()).changeSummary).toEqual({ create: 2 });
    expect(existsSync(path("journal"))).toBe(false);
    await up(first);
    expect((await up(first)).summary.resourceChanges).toEqual({ same: 2 });
    await up({ ...first, stdin: "two" });
    await up({ ...first, stdin: "three", update: script("update"), addPreviousOutputInEnv: false });
    await up({ ...first, stdin: "four", triggers: ["same", 2] });
    await stack.destroy({ refresh: true });
    expect(await journal()).toEqual([
      "create one",
      "create two from-create",
      "update three",
      "create four",
      "delete three",
      "delete four from-create",
    ]);
  });

  test("that fails reports all its output, and is never deleted", async () => {
    const { folder, path, stack, up } = await project();
    const failing = up({
      create: "echo out$((1 + 1)); echo err$((2 + 2)) >&2; exit 7",
      delete: "touch deleted",
      dir: folder,
      logging: "none",
    });
    await expect(failing).rejects.toThrow(/exit status 7: running "echo(?=[^]*out2)(?=[^]*err4)/);
    await stack.destroy();
    expect(existsSync(path("deleted"))).toBe(false);
  });

  test("is killed by a cancel", async () => {
    const { up, statusLines } = await project();
    const cancel = new AbortController();
    const running = up({ create: "echo $$; exec sleep 300" }, cancel.signal);
    await expect.poll(statusLines, { timeout: 60_000 }).toHaveLength(1);
    cancel.abort();
    await expect(running).rejects.toThrow();
    await expect
      .poll(() => existsSync(`/proc/${statusLines()[0]}`), { timeout: 10_000 })
      .toBe(false);
  });
});

test("a wrong type, or an error in the program, fails before anything runs", async () => {
  const { stack, declare } = await project();
  await declare({ create: "true", environment: { COUNT: 1 } });
  await expect(stack.preview()).rejects.toThrow(/environment/);
  await declare({ crash: "the spec is wrong" });
  await expect(stack.preview()).rejects.toThrow(/the spec is wrong/);
});

describe("a remote command", () => {
  let sshd: Sshd;
  beforeAll(async () => void (sshd = await startSshd()));
  afterAll(() => sshd.stop());
  const connection = (hostKey = sshd.hostKey) => {
    const { host, port, user, privateKey } = sshd;
    return { host, port, user, privateKey, hostKey, dialErrorLimit: 1 };
  };

  test("runs over SSH with its input, on create and on delete", async () => {
    const { path, stack, up, statusLines, journal } = await project();
    const { outputs } = await up({
      connection: connection(),
      create: 'echo "$(cat) on port ${SSH_CONNECTION##* }"',
      delete: `cat > ${path("journal")}`,
      stdin: "hello",
      addPreviousOutputInEnv: false,
    });
    expect(outputs.stdout?.value).toBe(`hello on port ${sshd.port}`);
    expect(statusLines()).toContain(`hello on port ${sshd.port}`);
    await stack.destroy();
    expect(await journal()).toEqual(["hello"]);
  });

  test("fails on a wrong host key, a variable that sshd refuses, or its exit status", async () => {
    const { path, up } = await project();
    const create = `touch ${path("ran")}`;
    const stranger = connection(await makeKey(path("other-key")));
    await expect(up({ connection: stranger, create })).rejects.toThrow(/host key mismatch/);
    await expect(up({ connection: connection(), create, environment: { A: "b" } })).rejects.toThrow(
      /could not set environment variable "A"/,
    );
    expect(existsSync(path("ran"))).toBe(false);
    await expect(
      up({ connection: connection(), create: "echo $((6 * 7)); exit 3" }),
    ).rejects.toThrow(/Process exited with status 3: running[^]*42/);
  });
});
