import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { basename, join } from "node:path";
import { build } from "esbuild";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { connect } from "../../../runtime/client/index.ts";
import { connectTo } from "../../../runtime/client/node.ts";
import { shortTransport } from "../../../runtime/client/short-transport.ts";
import { actionLimits, plainFileName } from "../../../schemas/actions/protocol.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { startMirror } from "../../stand-in/mirror.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { freePort } from "../../support/ports.ts";
import { serveActions, untilAborted } from "./support.ts";

const refused = (work: Promise<unknown>, code: string, text = "") =>
  expect(work).rejects.toMatchObject({ code, message: expect.stringContaining(text) });

describe.each([
  ["fetch", connect],
  ["node:http", connectTo],
])("the client over %s", (_, open) => {
  it("sends arguments, and gets results and errors", async () => {
    const back = () => Promise.reject(new DroidkilnError("REF_STALE", "Gone.", "Look again."));
    const server = await serveActions({ back });
    const device = open(server);
    expect(await device.tap("@e3")).toEqual({ text: "did tap" });
    expect(server.calls[0].args).toEqual({ target: "@e3", report: "changed" });
    await expect(device.back()).rejects.toMatchObject({ code: "REF_STALE", hint: "Look again." });
    await refused(device.tap({ tagret: "x" }), "BAD_ARGUMENTS", 'Did you mean "target"?');
    await refused(device.call("tapp"), "ACTION_UNKNOWN", '"tap"');
    await refused(open({ ...server, token: "wrong" }).home(), "UNAUTHORIZED");
    await refused(
      open({ url: `http://127.0.0.1:${await freePort()}` }).home(),
      "DEVICE_UNREACHABLE",
    );
    expect(server.calls).toHaveLength(2);
  });

  it("cancels on the device at a deadline or a signal", async () => {
    const server = await serveActions({ waitFor: (_, { signal }) => untilAborted(signal) });
    const [device, stop] = [open(server), new AbortController()];
    const waiting = device.waitFor("x", { signal: stop.signal });
    await expect.poll(() => server.calls.length).toBe(1);
    stop.abort(new Error("mine"));
    await expect(waiting).rejects.toThrow("mine");
    await refused(device.waitFor("x", { deadlineMs: 300 }), "ACTION_TIMEOUT");
    await expect.poll(() => server.calls.every(({ signal }) => signal.aborted)).toBe(true);
  });

  it("repeats a read whose connection broke, and never input", async () => {
    const dropOnce = (_, { signal }) => {
      if (server.calls.length === 3) return { text: "seen" };
      server.server.closeAllConnections();
      return untilAborted(signal);
    };
    const server = await serveActions({ tap: dropOnce, observe: dropOnce });
    await refused(open(server).tap("Pay"), "CONNECTION_LOST");
    expect(await open(server).observe()).toEqual({ text: "seen" });
    expect(server.calls.map(({ name }) => name)).toEqual(["tap", "observe", "observe"]);
  });

  it("streams until the reader leaves, and passes on an error", async () => {
    async function* followLogcat({ tag }, { signal }) {
      yield { text: "é\n".repeat(100_000) };
      if (tag) throw new DroidkilnError("DEVICE_NOT_READY", "Gone.", "Wait.");
      await untilAborted(signal);
    }
    const server = await serveActions({ followLogcat });
    for await (const { text } of open(server).followLogcat()) {
      expect(text).toBe("é\n".repeat(100_000));
      break;
    }
    await expect.poll(() => server.calls[0].signal.aborted).toBe(true);
    const lines = open(server).followLogcat({ tag: "x" })[Symbol.asyncIterator]();
    await lines.next();
    await refused(lines.next(), "DEVICE_NOT_READY");
  });

  it("carries files both ways, fetches URLs itself, and leaves nothing behind", async () => {
    const content = randomBytes(3_000_000);
    const here = writeFiles(scratchFolder(), { "ä b.apk": content, "served.apk": "served" });
    const mirror = await startMirror({ "/": here });
    onTestFinished(() => mirror.close());
    let got;
    const server = await serveActions({
      install: ({ apks }) =>
        void (got = apks.map((path) => [basename(path), readFileSync(path).length])),
      async pull(_, { scratch }) {
        const file = join(await scratch(), "ü +%.bin");
        writeFileSync(file, content);
        return { file, size: content.length };
      },
    });
    const device = open(server);
    const served = new URL("/served.apk", mirror.url);
    await device.install([
      join(here, "ä b.apk"),
      served.href,
      new File(["abc"], "c.apk"),
      Buffer.of(1),
    ]);
    expect(got).toEqual([
      ["ä b.apk", content.length],
      ["served.apk", 6],
      ["c.apk", 3],
      ["file", 1],
    ]);
    await refused(device.install([join(here, "absent")]), "FILE_UNREADABLE");
    await refused(device.install([here]), "USAGE", "not a regular file");
    await refused(device.install(["https://a b/x.apk"]), "USAGE", "not a well-formed URL");
    await expect(device.install([new URL("/absent", served)])).rejects.toThrow("404");
    await refused(device.push({ file: join(here, "ä b.apk"), path: "relative" }), "BAD_ARGUMENTS");

    const { file } = await device.pull("/x");
    expect(file.name).toBe("ü +_.bin");
    await refused(file.save(join(here, "served.apk")), "FILE_EXISTS");
    await file.save(join(here, "saved"));
    expect(readFileSync(join(here, "saved")).equals(content)).toBe(true);
    await refused(file.bytes(), "TRANSFER_NOT_FOUND");
    expect(readdirSync(server.folder)).toEqual([]);
  });
});

it("tells a whole answer from a broken one in a short exchange, and cancels", async () => {
  const server = await serveActions({
    type: ({ text }) => ({ text: text.repeat(100) }),
    waitFor: (_, { signal }) => untilAborted(signal),
    tap: () => void server.server.closeAllConnections(),
  });
  const [device, text] = [connectTo(server, shortTransport(server.url)), "é\r\n\r\n".repeat(1000)];
  expect(await device.type(text)).toEqual({ text: text.repeat(100) });
  await refused(device.scroll("in"), "BAD_ARGUMENTS");
  await refused(device.waitFor("x", { deadlineMs: 1000 }), "ACTION_TIMEOUT");
  await expect.poll(() => server.calls[1].signal.aborted).toBe(true);
  await refused(device.tap("Pay"), "CONNECTION_LOST");
});

describe("the HTTP API", () => {
  const codeOf = async (answer: Promise<Response>) => {
    const response = await answer;
    return `${response.status} ${(await response.json()).error?.code}`;
  };

  it("opens no path or URL of its host for a caller", async () => {
    const { send, calls, url, folder } = await serveActions();
    const own = join(writeFiles(scratchFolder(), { own: "private" }), "own");
    for (const file of [
      own,
      `file://${own}`,
      `${url}/api/openapi.json`,
      "api/files/../../own",
      "0",
    ]) {
      const sent = send("POST", "api/actions/push", { file, path: "/sdcard/x" });
      expect(await codeOf(sent)).toBe("404 TRANSFER_NOT_FOUND");
    }
    const steps = [{ action: "push", arguments: { file: own, path: "/sdcard/x" } }];
    expect(await codeOf(send("POST", "api/actions/batch", { steps }))).toBe("400 BAD_ARGUMENTS");
    expect(await codeOf(send("GET", `api/files/${encodeURIComponent(own)}`))).toBe(
      "404 TRANSFER_NOT_FOUND",
    );
    expect(calls).toEqual([]);
    await send("PUT", "api/files/..%2F..%2Fout", "x");
    expect(readdirSync(folder, { recursive: true })[1]).toMatch(/^file-\w+\/out$/);
  });

  it("makes a harmless name of any text", () => {
    const parts = fc.array(
      fc.oneof(fc.constantFrom("..", "/", "\\", ":", " "), fc.string({ unit: "binary" })),
    );
    fc.assert(
      fc.property(parts, (words) => {
        const name = plainFileName(words.join(""));
        expect(name).toMatch(/^[^./\\: -][^/\\:\p{Cc}]*$/u);
        expect(Buffer.byteLength(name)).toBeLessThan(255);
        expect(decodeURIComponent(encodeURIComponent(name))).toBe(name);
      }),
    );
  });

  it("gives a browser's session the viewer's actions only, and strangers nothing", async () => {
    const { send, access, url, calls } = await serveActions();
    const signIn = (role) => {
      const headers = { host: new URL(url).host };
      const { key, setCookie } = access.redeem(access.issueCode(role), { headers });
      return { cookie: setCookie.split(";")[0], "droidkiln-session": key };
    };
    const statuses = (method, path) =>
      Promise.all(
        [{}, signIn("viewer"), signIn("operator")].map(
          async (as) => (await send(method, path, undefined, as)).status,
        ),
      );
    expect(await statuses("POST", "api/actions/back")).toEqual([401, 403, 200]);
    expect(await statuses("PUT", "api/files/a.apk")).toEqual([401, 403, 200]);
    expect(await statuses("GET", "api/openapi.json")).toEqual([401, 200, 200]);
    for (const path of ["api/actions/shell", "api/actions/batch", "api/actions/reset", "mcp"])
      expect(await statuses("POST", path)).toEqual([401, 403, 403]);
    expect(calls).toHaveLength(1);
  });

  it("refuses what is switched off, before any file moves", async () => {
    const { device, send, calls, service } = await serveActions({}, ["shell", "files"]);
    for (const name of ["shell", "intent", "push", "pull", "install", "setup"])
      await refused(service.call(name, {}, new AbortController().signal), "ACTION_DENIED");
    await refused(device.shell("id"), "ACTION_DENIED");
    await refused(device.batch([{ action: "home" }, { action: "intent" }]), "ACTION_DENIED");
    await refused(device.install(["absent.apk"]), "ACTION_DENIED");
    expect(await codeOf(send("PUT", "api/files/a", "x"))).toBe("403 ACTION_DENIED");
    expect(calls).toEqual([]);
  });

  it("keeps to its limits, but not to a rate", async () => {
    const server = await serveActions({ waitFor: (_, { signal }) => untilAborted(signal) });
    const { device, send, url, token, calls, service, folder } = server;
    const text = "x".repeat(actionLimits.argumentBytes);
    expect(await codeOf(send("POST", "api/actions/type", { text }))).toBe("413 BODY_TOO_LARGE");
    const upload = (size: number) => {
      const headers = { authorization: `Bearer ${token}`, "content-length": size };
      const sent = request(`${url}/api/files/big`, { method: "PUT", headers });
      sent.on("error", () => undefined).write("x");
      return sent;
    };
    expect((await once(upload(actionLimits.uploadBytes + 1), "response"))[0].statusCode).toBe(413);
    const dropped = upload(1000);
    await expect.poll(() => readdirSync(folder, { recursive: true })).toHaveLength(2);
    dropped.destroy();
    await expect.poll(() => readdirSync(folder)).toEqual([]);

    for (let sent = 0; sent < 300; sent++) await connectTo(server).home();
    const waits = Array.from({ length: actionLimits.callsUnderWay }, () =>
      refused(device.waitFor("x"), "CANCELLED"),
    );
    await expect.poll(() => calls.length, { timeout: 20_000 }).toBe(300 + waits.length);
    await refused(device.home(), "LIMIT_REACHED");
    await service.forget();
    await Promise.all(waits);
    const { file } = await (await send("PUT", "api/files/a", "x")).json();
    await service.forget();
    expect(await codeOf(send("GET", file))).toBe("404 TRANSFER_NOT_FOUND");
  });
});

it("imports nothing of Node, so that it runs wherever fetch does", async () => {
  const { metafile } = await build({
    ...{ entryPoints: { client: packagePath("runtime/client/index.ts") }, outdir: "out" },
    ...{
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      write: false,
      metafile: true,
    },
    external: ["ssh2"],
  });
  const loaded = new Set(["out/client.js"]);
  for (const file of loaded)
    for (const { path, kind } of metafile.outputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  expect([...loaded].filter((file) => !file.startsWith("out/"))).toEqual([]);
  expect([...loaded].reduce((sum, file) => sum + metafile.outputs[file].bytes, 0)).toBeLessThan(
    150_000,
  );
});
