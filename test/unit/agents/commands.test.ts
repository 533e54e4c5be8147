import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { parseCommand } from "../../../scripts/actions/parse.ts";
import { droidkiln, scratchFolder, writeFiles } from "../../support/project.ts";
import { background } from "../server/support.ts";
import { serveActions, untilAborted } from "./support.ts";

const parse = (name: string, ...words: string[]) => parseCommand(actions[name], words).args;

it("reads each kind of argument from words", () => {
  expect(parse("tap", "--x", "1", "--y=2")).toEqual({ x: 1, y: 2 });
  expect(parse("tap", "12")).toEqual({ target: "12" });
  expect([parse("key", "4"), parse("key", "back")]).toEqual([{ key: 4 }, { key: "back" }]);
  expect(parse("drag", "@e1", "10,20")).toEqual({ from: "@e1", to: { x: 10, y: 20 } });
  expect(parse("install", "a", "b", "--no-grant")).toEqual({ apks: ["a", "b"], grant: false });
  expect(parse("batch", '[{"action":"home"}]')).toEqual({ steps: [{ action: "home" }] });
  const extras = ["n=3", "on=true", "zip=007", "q=a=b", '{"pin":"12"}'].flatMap((pair) => [
    "--extras",
    pair,
  ]);
  expect(parse("intent", ...extras).extras).toEqual({
    n: 3,
    on: true,
    zip: "007",
    q: "a=b",
    pin: "12",
  });
  expect(() => parse("type", "two", "words")).toThrow("Quote");
  expect(() => parse("type")).toThrow("needs its text");
  expect(() => parse("type", "x", "--claer")).toThrow('"--clear"');
  expect(() => parse("swipe", "--from", "1 2")).toThrow("X,Y");
});

it("leaves any text as it is", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.json(),
    fc.constantFrom("--json", "-h", "1,2", "007"),
  );
  fc.assert(
    fc.property(text, text, (typed, target) => {
      expect(parse("type", `--target=${target}`, "--", typed)).toEqual({ text: typed, target });
    }),
  );
});

it("has help for each action, and needs no device for it or for a saved dump", async () => {
  const dump = `<hierarchy><node class="android.widget.Button" package="com.shop" text="Pay" clickable="true" enabled="true" bounds="[0,0][90,40]"/></hierarchy>`;
  const cwd = writeFiles(scratchFolder(), { "dump.xml": dump });
  const env = { DROIDKILN_HOME: cwd, ADB_SERVER_SOCKET: "tcp:127.0.0.1:1", PATH: "" };
  const run = (...words: string[]) => droidkiln(words, { cwd, env });
  const { stdout: overview } = await run("--help");
  for (const { command } of Object.values(actions)) expect(overview).toContain(`\n  ${command} `);
  expect((await run("long-press", "--help")).stdout).toMatch(/--duration-ms <n> .*\s+Default: 800/);
  expect((await run("observe", "--from", "dump.xml")).stdout).toMatch(/com\.shop[^]*@e1.*Pay/);
  expect(await run("observe")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("DEVICE_NOT_FOUND"),
  });
  expect(await run("home", "--device", "")).toMatchObject({ status: 2 });
});

it("prints results, with exit statuses that scripts can use", async () => {
  const { env } = await serveActions({
    shell: () => ({ status: 7, stdout: "out", stderr: "err" }),
    find: () => Promise.reject(new DroidkilnError("TARGET_NOT_FOUND", "No.", "Look.")),
    safeArea: () => ({ text: "3 pixels", clear: false, image: "AAAA" }),
  });
  const run = (...words: string[]) => droidkiln(words, { env });
  expect(await run("tap", "Pay")).toMatchObject({ status: 0, stdout: "did tap\n" });
  expect(await run("shell", "false")).toMatchObject({ status: 7, stdout: "out", stderr: "err" });
  expect(await run("safe-area", "-o", "-")).toMatchObject({ status: 1, stdout: "\0\0\0" });
  const broken = await droidkiln(["home"], {
    env: { ...env, DROIDKILN_TOKEN: `${env.DROIDKILN_TOKEN}\nx` },
  });
  expect(broken.stderr).toContain("[TOKEN_INVALID]");
  const { status, stdout } = await run("find", "x", "--json");
  expect([status, JSON.parse(stdout).error.code]).toEqual([1, "TARGET_NOT_FOUND"]);
  expect(await run("rotate", "45")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("0, 90, 180, 270"),
  });
});

it("saves files and pictures, and replaces one only when told", async () => {
  const { env, calls } = await serveActions({
    screenshot: () => ({ text: "1x1", image: "/9j/4A==" }),
    async pull(_, { scratch }) {
      const file = join(await scratch(), "notes.txt");
      writeFileSync(file, "theirs");
      return { file, size: 6 };
    },
  });
  const cwd = writeFiles(scratchFolder(), { "notes.txt": "mine" });
  const run = (...words: string[]) => droidkiln(words, { cwd, env });
  expect((await run("pull", "/x", "-o", "notes.txt")).stderr).toContain("FILE_EXISTS");
  expect(calls).toEqual([]);
  expect((await run("pull", "/x")).stderr).toContain("FILE_EXISTS");
  expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe("mine");
  expect((await run("pull", "/x", "-o", "-")).stdout).toBe("theirs");
  await run("pull", "/x", "--force");
  expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe("theirs");
  const [, saved] = /Saved as (.*)/.exec((await run("screenshot")).stdout);
  expect([saved.endsWith(".jpeg"), readdirSync(cwd)]).toEqual([true, ["notes.txt", saved]]);
});

it("follows a stream until Ctrl-C, which ends it on the device", async () => {
  async function* followLogcat(_, { signal }) {
    yield { text: "a line" };
    await untilAborted(signal);
  }
  const { env, calls } = await serveActions({ followLogcat });
  const command = background(
    process.execPath,
    [packagePath("dist/droidkiln.js"), "follow-logcat"],
    { env },
  );
  await expect.poll(() => command.seen.stdout, { timeout: 30_000 }).toBe("a line\n");
  command.child.kill("SIGINT");
  expect(await command.exited).toBe(0);
  await expect.poll(() => calls[0].signal.aborted).toBe(true);
});

it("reaches a known device with no process spawned, and tells a stranger on its port nothing", async () => {
  const [known, stranger] = [await serveActions(), await serveActions()];
  const greeting = await (await known.send("GET", "api/greeting")).json();
  const noted = (url: string) => {
    const connection = JSON.stringify({ version: 1, url, token: known.token, ...greeting });
    const home = writeFiles(scratchFolder(), { "devices/phone/connection.json": connection });
    return droidkiln(["type", "secret"], { env: { DROIDKILN_HOME: home, PATH: "" } });
  };
  expect(await noted(known.url)).toMatchObject({ status: 0, stdout: "did type\n" });
  const heard = [];
  stranger.server.on("request", ({ method, headers }) =>
    heard.push([method, headers.authorization]),
  );
  expect((await noted(stranger.url)).status).toBe(1);
  expect(heard).toEqual([["GET", undefined]]);
});
