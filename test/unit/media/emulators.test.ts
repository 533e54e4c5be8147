import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import fc from "fast-check";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { tellConsole } from "../../../runtime/actions/emulators/console.ts";
import {
  discoveryFolders,
  listEmulators,
  readEmulator,
} from "../../../runtime/actions/emulators/discovery.ts";
import { openDevice } from "../../../runtime/client/local.ts";
import { messageReader } from "../../../runtime/engines/emulator/message-stream.ts";
import { SERVICE } from "../../../runtime/engines/emulator/protocol.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

const TOKEN = "s3cret+token/==";
const sample = packagePath("../shared/corpus/sdk/discovery/token.ini");
const ini = (values = {}) =>
  Object.entries({ "port.serial": 5554, "grpc.port": 8554, "grpc.token": TOKEN, ...values })
    .map((pair) => `${pair.join("=")}\n`)
    .join("");

function homeWith(files) {
  const home = writeFiles(scratchFolder(), files);
  for (const name of ["HOME", "XDG_RUNTIME_DIR"]) vi.stubEnv(name, home);
  return home;
}

afterEach(() => void vi.unstubAllEnvs());

it("looks where each system's emulator writes", () => {
  const env = { LOCALAPPDATA: "C:\\L", XDG_RUNTIME_DIR: "/x" };
  const folders = (platform, home) => discoveryFolders({ platform, env, home, uid: 7 });
  expect(folders("linux", "/h")).toEqual(
    ["/x", "/run/user/7", "/h/.android"].map((it) => `${it}/avd/running`),
  );
  expect(folders("darwin", "/h")[0]).toBe("/h/Library/Caches/TemporaryItems/avd/running");
  expect(folders("win32", "C:\\h")).toEqual([
    "C:\\L\\Temp\\avd\\running",
    "C:\\h\\.android\\avd\\running",
  ]);
});

it("lists only live emulators with whole files, and shows no token", async () => {
  homeWith({
    [`avd/running/pid_${process.pid}.ini`]: ini({ "avd.dir": "/home/vega/a" }).replaceAll(
      "\n",
      "\r\n",
    ),
    [`avd/running/pid_${process.ppid}.ini`]: "port.serial=5556\ngrpc.port=85",
    "avd/running/pid_99999999.ini": ini({ "port.serial": 5558 }),
    "avd/running/pid_0.ini": ini({ "port.serial": 5560 }),
  });
  const found = await listEmulators();
  expect(found).toMatchObject([{ name: "avd:5554", isVega: false }]);
  expect(found[0].endpoint().token).toBe(TOKEN);
  expect(inspect(found) + JSON.stringify(found)).not.toContain(TOKEN);
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (name) => {
      const emulator = readEmulator(ini({ "avd.name": name.replace(/[\r\n]/g, "") }), 1);
      expect(emulator.endpoint()).toMatchObject({ port: 8554, token: TOKEN });
    }),
  );
});

it.skipIf(!existsSync(sample) /* the samples are not part of the project */)(
  "reads a real file",
  () => {
    expect(readEmulator(readFileSync(sample, "utf8"), 1)).toMatchObject({
      name: "avd:5554",
      isVega: false,
    });
  },
);

it.each([
  ["SSH-2.0-x\r\nAuthentication required\r\nOK\r\n", "", "DEVICE_NOT_FOUND"],
  ["Android Console: type 'help'\r\nOK\r\n", "grpc 1\n", "CONSOLE_REFUSED"],
  ["Android Console: Authentication required\r\nOK\r\n", `auth ${TOKEN}\n`, "CONSOLE_REFUSED"],
])("answers the greeting %j with %j", async (greeting, sent, code) => {
  homeWith({ ".emulator_console_auth_token": `${TOKEN}\n` });
  let heard = "";
  const server = createServer((socket) => {
    socket.on("data", (line) => socket.write(`KO: ${(heard += line)}`)).write(greeting);
    socket.on("error", () => undefined).on("close", () => server.close());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const closed = once(server, "close");
  const error = await tellConsole(
    server.address().port,
    "grpc 1",
    new AbortController().signal,
  ).catch((it) => it);
  await closed;
  expect([heard, error.code, inspect(error).includes(TOKEN)]).toEqual([sent, code, false]);
});

it("speaks by the SDK's protocol file, hides a refused token, and refuses what needs adb", async () => {
  const theirs = readFileSync(
    packagePath("test/stand-in/sdk/files/emulator_controller.proto"),
    "utf8",
  );
  const sdk = writeFiles(scratchFolder(), {
    "lib/emulator_controller.proto": theirs.replace(
      "ClipData { string text = 1",
      "ClipData { string text = 9",
    ),
  });
  const server = new Server();
  server.addService(loadSync(join(sdk, "lib/emulator_controller.proto"))[SERVICE], {
    getClipboard: (_, reply) => reply(null, { text: "from a fork" }),
    setClipboard: ({ metadata }, reply) =>
      reply({
        code: status.UNAUTHENTICATED,
        details: `${metadata.get("authorization")} is invalid`,
      }),
    getScreenshot: (_, reply) =>
      reply(null, { format: { width: 1, height: 1 }, image: Buffer.alloc(9) }),
    streamScreenshot: (call) =>
      call.emit("error", { code: status.PERMISSION_DENIED, details: `not ${TOKEN}` }),
    getStatus: (_, reply) =>
      reply(null, { hardwareConfig: { entry: [{ key: "hw.keyboard", value: "false" }] } }),
  });
  const port = await new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, bound) =>
      resolve(bound),
    ),
  );
  onTestFinished(() => server.forceShutdown());
  const cmdline = `"${sdk}/qemu/linux-x86_64/qemu" "-avd" "tv"`;
  homeWith({
    [`avd/running/pid_${process.pid}.ini`]: ini({ "grpc.port": port, "avd.id": "tv", cmdline }),
  });
  const device = await openDevice({ device: "avd:tv" });
  onTestFinished(() => device.close());

  expect([device.choice, await device.clipboard()]).toEqual([
    { device: "avd:5554" },
    { text: "from a fork" },
  ]);
  const refusal = await device.clipboard("x").catch((error) => error);
  expect([refusal.code, inspect(refusal, { depth: 9 }).includes(TOKEN)]).toEqual([
    "UNAUTHORIZED",
    false,
  ]);
  await expect(device.waitForPixels()).rejects.toThrow("refuses us: not (hidden)");
  await expect(device.remote(["ok"])).rejects.toThrow("no keyboard");
  await expect(device.tap("Pay")).rejects.toMatchObject({ code: "TREE_NEEDS_ADB" });
  for (const name of Object.keys(actions).filter((it) => actions[it].group === "Apps and files"))
    if (!actions[name].arguments.required)
      await expect(device.batch([{ action: "back" }, { action: name }])).rejects.toThrow(
        `\`${name}\` needs adb`,
      );
});

it("finds the same messages however a stream is cut", () => {
  fc.assert(
    fc.property(fc.array(fc.uint8Array()), fc.array(fc.nat(100)), (messages, cuts) => {
      const stream = Buffer.concat(
        messages.flatMap((it) => [Buffer.of(0, 0, 0, 0, it.length), it]),
      );
      const [found, edges] = [[], [0, ...cuts.sort((a, b) => a - b)]];
      const read = messageReader((message) => found.push(new Uint8Array(message)));
      edges.forEach((from, index) => read(stream.subarray(from, edges[index + 1])));
      expect(found).toEqual(messages);
    }),
  );
});

it("leaves a kept message whole until another has been kept", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.uint8Array(), fc.boolean())), (turns) => {
      let [at, kept, expected] = [0, Buffer.alloc(0), new Uint8Array()];
      const read = messageReader((message) => {
        expect(new Uint8Array(kept)).toEqual(expected);
        const [bytes, keeps] = turns[at++];
        if (keeps) [kept, expected] = [message, bytes];
        return keeps;
      });
      for (const [bytes] of turns) read(Buffer.of(0, 0, 0, 0, bytes.length, ...bytes));
      expect(at).toBe(turns.length);
    }),
  );
});
