import { execSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, readdir, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, it, vi } from "vitest";
import { installSdk } from "../../../runtime/provision/sdk/install.ts";
import {
  beginFile,
  cutAfter,
  digest,
  type Handler,
  newStore,
  scratch,
  sendFile,
  serve,
} from "../downloads/support.ts";

const image = Buffer.concat([
  randomBytes(3e6),
  Buffer.alloc(8e6),
  randomBytes(99),
  Buffer.alloc(1e6),
]);
const content = {
  "system.img": image,
  "bin/tool": "#!/bin/sh\n",
  "a b/empty": "",
  "package.xml": "theirs",
  "bin/alias": { to: "../system.img" },
};

/** Packs with Info-ZIP, which gives data descriptors when it writes to a pipe. */
async function zip(files: object, command = "zip -qry out.zip top") {
  const cwd = await scratch();
  for (const [name, value] of Object.entries(files)) {
    const path = join(cwd, "top", name);
    await mkdir(dirname(path), { recursive: true });
    if (value.to) await symlink(value.to, path);
    else await writeFile(path, value, { mode: name.startsWith("bin/") ? 0o4755 : 0o644 });
  }
  execSync(command, { cwd });
  return readFile(join(cwd, "out.zip"));
}

async function setUp(archive: Buffer, handler: Handler = sendFile(archive), path = "tools;1") {
  const { url, requests } = await serve(handler);
  const { store, folder: cache } = await newStore();
  const download = { url, size: archive.length, sha1: digest("sha1", archive) };
  const described = { path, revision: "1", displayName: "<T>", details: { type: "generic" } };
  const lock = { packages: [{ ...download, ...described }], licenses: [{ id: "l", hash: "abc" }] };
  const root = await scratch();
  const install = (name = "sdk") => installSdk(lock, join(root, name), { store });
  const at = (name: string) => join(root, "sdk/tools/1", name);
  return { install, root, cache, store, requests, at };
}

const holdsImage = async (path: string) => expect((await readFile(path)).equals(image)).toBe(true);

it.each([
  "zip -qry out.zip top",
  "zip -qry -fz out.zip top",
  "zip -qryD - top | cat > out.zip",
  "zip -qry -0 - top | cat > out.zip",
  "cd top && zip -qry ../out.zip .",
])("unpacks `%s`", async (command) => {
  const { install, at, root } = await setUp(await zip(content, command));
  await install();
  await holdsImage(at("system.img"));
  const [tool, disk, empty] = ["bin/tool", "system.img", "a b/empty"].map((n) => statSync(at(n)));
  expect([tool.mode & 0o7777, disk.mode & 0o7777, empty.size]).toEqual([0o555, 0o444, 0]);
  expect(disk.blocks * 512).toBeLessThan(3.5e6);
  expect(await readlink(at("bin/alias"))).toBe("../system.img");
  expect(await readFile(at("package.xml"), "utf8")).toContain("<display-name>&lt;T&gt;<");
  expect(await readFile(join(root, "sdk/licenses/l"), "utf8")).toBe("\nabc");
});

it.each(["zip -q -fz out.zip top/a top/b", "zip -q - top/a top/b | cat > out.zip"])(
  "inflates `%s` as it arrives, but names nothing until the checksum holds",
  async (command) => {
    const archive = await zip({ a: "first ".repeat(99), b: image }, command);
    let finish: () => void;
    const { install, cache, root, at } = await setUp(archive, (request, response) => {
      response.write(beginFile(request, response, archive).subarray(0, -1e5));
      finish = () => response.end(archive.subarray(-1e5));
    });
    const installing = install();
    const early = await vi.waitUntil(async () => {
      const names = (await readdir(cache, { recursive: true })).filter((n) => /scratch\//.test(n));
      return names.some((name) => statSync(join(cache, name)).size > 1e6) && names;
    }, 10_000);
    expect(early).toEqual(Array(2).fill(expect.stringMatching(/\/\d+$/)));
    expect(await readdir(root)).toEqual([]);
    finish();
    await installing;
    await holdsImage(at("b"));
  },
);

it("recovers from a cut connection, then from a valid zip with other content", async () => {
  const archive = await zip({ a: image }, "zip -q0 out.zip top/a");
  const other = await zip({ a: Buffer.alloc(image.length, 1) }, "zip -q0 out.zip top/a");
  const { install, at } = await setUp(archive, (request, response, count) =>
    count === 1
      ? cutAfter(response, beginFile(request, response, other).subarray(0, 5e6))
      : sendFile(count === 2 ? other : archive)(request, response, count),
  );
  await install();
  await holdsImage(at("a"));
});

it("shares one unpacked copy, which prune keeps until no SDK links to it", async () => {
  const { install, at, root, cache, store, requests } = await setUp(await zip(content));
  await Promise.all([install(), install("other")]);
  await install();
  expect([requests.length, statSync(at("system.img")).nlink]).toEqual([1, 3]);
  const [tree] = await readdir(join(cache, "v1/unpacked"));
  expect(await readFile(join(cache, "v1/unpacked", tree, "package.xml"), "utf8")).toBe("theirs");
  await rm(join(root, "sdk"), { recursive: true });
  expect(await store.prune()).toBe(0);
  await rm(join(root, "other"), { recursive: true });
  expect(await store.prune()).toBeGreaterThan(3e6);
  expect(await readdir(join(cache, "v1/unpacked"))).toEqual([]);
});

const patched = async (files: object, from: string, to: string) =>
  Buffer.from((await zip(files)).toString("latin1").replaceAll(from, to), "latin1");

it.each<[string, () => Promise<Buffer>, string]>([
  ["a name with ..", () => patched({ "xx/xx/f": "" }, "xx/", "../"), "invalid relative path"],
  ["an absolute name", () => patched({ f: "" }, "top/", "/op/"), "absolute path"],
  ["an absolute link", () => zip({ l: { to: "/nowhere" } }), "leaves its folder"],
  ["a link above the root", () => zip({ "d/l": { to: "../../f" } }), "leaves its folder"],
  [
    "a link out through a link",
    () => zip({ a: { to: "." }, b: { to: "a/.." } }),
    "leaves its folder",
  ],
  [
    "a file under a link",
    () => patched({ xx: { to: "." }, "yy/f": "" }, "top/yy", "top/xx"),
    "EEXIST",
  ],
  ["a name twice", () => patched({ xx: "1", yy: "2" }, "top/yy", "top/xx"), "EEXIST"],
  ["damaged data", () => patched({ f: "qwerty" }, "qwerty", "azerty"), "f is damaged"],
  ["no zip", async () => Buffer.from("<html>"), "not a zip file"],
])("refuses an archive with %s", async (_, make, message) => {
  const { install, root, cache } = await setUp(await make());
  await expect(install()).rejects.toMatchObject({
    code: "ARCHIVE_INVALID",
    message: expect.stringContaining(message),
  });
  expect([await readdir(root), await readdir(join(cache, "v1/unpacked"))]).toEqual([[], []]);
});

it("refuses a package path that leaves the SDK", async () => {
  const { install, root } = await setUp(await zip({ f: "" }), undefined, "..;out");
  await expect(install()).rejects.toMatchObject({ code: "LOCK_INVALID" });
  expect(await readdir(root)).toEqual([]);
});
