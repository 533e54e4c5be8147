import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, it } from "vitest";
import { actionLimits } from "../../../schemas/actions/protocol.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { mcpOnStdio, mcpOverHttp, throughMcp } from "../../support/interfaces.ts";
import { droidkiln, execute, scratchFolder, writeFiles } from "../../support/project.ts";
import { serveActions, untilAborted } from "./support.ts";

const PNG_START = "iVBORw0KGgoA";
const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const handlers = {
  screenshot: () => ({ text: "1x1", image: PNG_START }),
  status: () => ({ api: 35, abis: ["x86_64"] }),
  batch: () => ({ results: [{ text: "pressed" }, handlers.screenshot()] }),
  waitFor: (_, { signal }) => untilAborted(signal),
  async *followLogcat(_, { signal }) {
    yield { text: "a line" };
    await untilAborted(signal);
  },
};

describe.each([
  ["stdio", (server) => mcpOnStdio([], server.env)],
  ["HTTP", (server) => mcpOverHttp(server.url, server.token)],
])("MCP on %s", (_, open) => {
  it("lists the core, then all on request, and answers with text, pictures and resources", async () => {
    const client = await open(await serveActions(handlers));
    const core = Object.keys(actions).filter((name) => actions[name].core);
    expect(await namesOf(client)).toEqual([...core, "moreTools"]);
    const changed = new Promise((resolve) =>
      client.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
    );
    const act = throughMcp(client);
    expect((await act("moreTools")).text).toContain("push(file, path)");
    await changed;
    expect((await namesOf(client)).sort()).toEqual(Object.keys(actions).sort());

    const picture = { type: "image", data: PNG_START, mimeType: "image/png" };
    expect((await client.callTool({ name: "screenshot" })).content[1]).toEqual(picture);
    const steps = [{ action: "home" }, { action: "screenshot" }];
    expect((await client.callTool({ name: "batch", arguments: { steps } })).content).toEqual([
      { type: "text", text: "1. home: pressed\n2. screenshot: 1x1" },
      picture,
    ]);
    expect((await act("followLogcat", { followMs: 1000 })).text).toBe("a line");
    await expect(act("tap", { x: "left" })).rejects.toMatchObject({ code: "BAD_ARGUMENTS" });

    const { resources } = await client.listResources();
    const texts = resources.map(
      async ({ uri }) => (await client.readResource({ uri })).contents[0].text,
    );
    expect(await Promise.all(texts)).toEqual([
      "api: 35\nabis: x86_64",
      "did observe",
      "text: did notifications",
      "did logcat",
    ]);
  });

  it("cancels an action when asked, and when the agent leaves", async () => {
    const server = await serveActions(handlers);
    const [client, stop] = [await open(server), new AbortController()];
    const wait = (signal?) =>
      client
        .callTool({ name: "waitFor", arguments: { text: "x" } }, undefined, { signal })
        .catch(() => undefined);
    const aborted = () => server.calls.map(({ signal }) => signal.aborted);
    const patiently = { timeout: 20_000 };
    void wait(stop.signal);
    await expect.poll(aborted, patiently).toEqual([false]);
    void wait();
    await expect.poll(aborted, patiently).toEqual([false, false]);
    stop.abort();
    await expect.poll(aborted, patiently).toEqual([true, false]);
    await client.close();
    await expect.poll(aborted, patiently).toEqual([true, true]);
  });
});

it("neither lists nor runs what is denied", async () => {
  const server = await serveActions();
  const client = await mcpOnStdio(["--tools", "all", "--deny", "shell"], server.env);
  expect(await namesOf(client)).toContain("push");
  expect(await namesOf(client)).not.toContain("shell");
  const steps = [{ action: "shell", arguments: { command: "id" } }];
  await expect(throughMcp(client)("batch", { steps })).rejects.toMatchObject({
    code: "ACTION_DENIED",
  });
  expect(server.calls).toEqual([]);
});

it("takes no path from a remote agent, and ends old sessions", async () => {
  const { url, token, service, calls } = await serveActions();
  const open = async () => throughMcp(await mcpOverHttp(url, token, "?tools=all"));
  const [first, file] = [await open(), `${writeFiles(scratchFolder(), { own: "private" })}/own`];
  await expect(first("push", { file, path: "/x" })).rejects.toMatchObject({
    code: "TRANSFER_NOT_FOUND",
  });
  expect(calls).toEqual([]);
  let last;
  for (let count = 0; count < actionLimits.mcpSessions; count++) last = await open();
  await expect(first("home")).rejects.toMatchObject({ code: 404 });
  await last("home");
  await service.forget();
  await expect(last("home")).rejects.toMatchObject({ code: 404 });
});

it("prints configs that start it, and that hold no token", async () => {
  const env = { DROIDKILN_HOME: scratchFolder(), DROIDKILN_TOKEN: "not-for-a-config-file" };
  const config = async (...words: string[]) =>
    (await droidkiln(["mcp", "--config", ...words], { env })).stdout;
  const {
    command,
    args,
    env: kept,
  } = JSON.parse(await config("claude", "-s", "R5")).mcpServers.droidkiln;
  expect([args.slice(1), kept]).toEqual([
    ["mcp", "--serial", "R5"],
    { DROIDKILN_HOME: env.DROIDKILN_HOME },
  ]);
  expect(await execute(command, args)).toMatchObject({ status: 0, output: "" });
  expect(await config("codex")).toContain(`\nenv.DROIDKILN_HOME = "${env.DROIDKILN_HOME}"\n`);
  const remote = ["--url", "http://127.0.0.1:6080/"];
  expect(await config("codex", ...remote)).toContain(
    '/mcp"\nbearer_token_env_var = "DROIDKILN_TOKEN"',
  );
  expect(JSON.parse(await config("cursor", ...remote)).mcpServers.droidkiln).toEqual({
    url: "http://127.0.0.1:6080/mcp",
    headers: { Authorization: "Bearer ${env:DROIDKILN_TOKEN}" },
  });
});
