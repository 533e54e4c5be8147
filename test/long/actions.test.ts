// The whole action suite in every way that there is to call it, on both engines.
import { describe, expect, it, onTestFinished } from "vitest";
import { connect } from "../../runtime/client/index.ts";
import { findOwnDevice } from "../../runtime/client/known-devices.ts";
import { openTunnel } from "../../runtime/server/tunnel-client.ts";
import { runActionSuite, runStateSuite } from "../support/action-suite.ts";
import {
  mcpOnStdio,
  mcpOverHttp,
  throughClient,
  throughCommands,
  throughMcp,
} from "../support/interfaces.ts";
import {
  bootTimeout,
  droidkiln,
  droidkilnJson,
  onRealAndroid,
  sharedImage,
} from "../support/project.ts";
import { emulatorImage, forward, serve } from "../unit/server/support.ts";

async function start(name: string, ...flags: string[]) {
  onTestFinished(async () => void (await droidkiln(["stop", name])), 120_000);
  const { image } = await sharedImage();
  await droidkilnJson(["start", image, "--name", name, "--boot-timeout", bootTimeout, ...flags]);
  const { url, token } = await findOwnDevice(name);
  return { url, token, address: ["--device", name], forwarded: [name] };
}

const engines = {
  qemu: () => start("suite"),
  async emulator() {
    const server = await serve(await emulatorImage(), ["--persistent"]);
    await server.reaches("ready");
    const { url, address } = server;
    await connect({ url, token: server.token() }).setup();
    return { url, token: server.token(), address, forwarded: address };
  },
};

const ways = {
  "the client": async (device) => throughClient(connect(device)),
  "the commands": async (device) => throughCommands(device.address),
  "MCP on stdio": async (device) => throughMcp(await mcpOnStdio(device.address)),
  "MCP over HTTP": async (device) =>
    throughMcp(await mcpOverHttp(device.url, device.token), device),
};

describe.skipIf(onRealAndroid).each(Object.keys(engines))("the stand-in's app on %s", (engine) => {
  it.each(Object.keys(ways))("through %s", async (way) => {
    const act = await ways[way](await engines[engine]());
    await runActionSuite(act, { whole: true });
    await runStateSuite(act);
  });

  it("through the commands and MCP, as a plain adb serial", async () => {
    const { env } = await forward((await engines[engine]()).forwarded);
    const act = throughCommands([], { env });
    // The emulator runs Android 15, and only its gRPC can read the clipboard.
    await runActionSuite(act, { whole: true, readsClipboard: engine === "qemu" });
    await expect(act("reset")).rejects.toMatchObject({ code: "NEEDS_SERVER" });
    await runActionSuite(throughMcp(await mcpOnStdio([], env)), { whole: false });
  });
});

it("lets an agent start, use and stop a device, but not stop another's", async () => {
  const { image } = await sharedImage();
  await start("theirs");
  const act = throughMcp(await mcpOnStdio(["--deny", "shell"]));
  expect((await act("devices")).text).toMatch(new RegExp(`theirs[^]*${image}`));
  const [, name] = /^(?:Using )?([\w-]+)/.exec((await act("startDevice", { image })).text);
  onTestFinished(async () => void (await droidkiln(["stop", name])), 120_000);
  await expect
    .poll(async () => (await act("useDevice", { name })).text, { timeout: 600_000 })
    .toMatch(/ready/);
  expect((await act("observe")).text).toMatch(/@e\d+/);
  const direct = throughCommands(["--device", name]);
  await expect(direct("shell", { command: "id" })).rejects.toMatchObject({ code: "ACTION_DENIED" });
  await expect(act("stopDevice", { name: "theirs" })).rejects.toMatchObject({ code: "FORBIDDEN" });
  await act("stopDevice", { name });
  // It does not move on to the device that is left.
  await expect(act("observe")).rejects.toMatchObject({ code: "DEVICE_NOT_FOUND" });
});

it("refuses the adb tunnel too, on a device whose files are switched off", async () => {
  const { url, token, address } = await start("closed", "--deny", "files");
  const act = throughCommands(address);
  await expect(act("pull", { path: "/default.prop" })).rejects.toMatchObject({
    code: "ACTION_DENIED",
  });
  await expect(openTunnel({ url, token }, "adb")).rejects.toMatchObject({ code: "ACTION_DENIED" });
  expect((await act("status")).text).toContain("api:");
});
