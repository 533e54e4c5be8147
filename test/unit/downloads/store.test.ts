import { randomBytes } from "node:crypto";
import { link, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { formatProgress, type Progress } from "../../../runtime/provision/downloads/progress.ts";
import {
  beginFile,
  cutAfter,
  digest,
  type Handler,
  newStore,
  scratch,
  sendFile,
  serve,
} from "./support.ts";

const bytes = randomBytes(300_000);
const known = { size: bytes.length, sha256: digest("sha256", bytes) };
const holdsBytes = async (path: string) => expect((await readFile(path)).equals(bytes)).toBe(true);

async function fetchFrom(handler: Handler, download: object = known, options = {}) {
  const { url, requests } = await serve(handler);
  const { store, folder } = await newStore(options);
  const result = store.fetchAll([{ url: `${url}/file`, ...download }]).then(([path]) => path);
  return { result, requests, folder };
}

describe("fetchAll", () => {
  it("fetches equal files once, makes them read-only, and reports progress", async () => {
    const { url, requests } = await serve(sendFile(bytes));
    const reports: Progress[] = [];
    const { store } = await newStore({ onProgress: (progress) => reports.push(progress) });
    const upper = { url: `${url}/b`, sha256: known.sha256.toUpperCase(), size: known.size };
    const [a, b] = await store.fetchAll([{ url: `${url}/a`, ...known }, upper]);
    expect(await store.fetchAll([upper])).toEqual([a]);
    expect([b, requests.length, (await stat(a)).mode & 0o777]).toEqual([a, 1, 0o444]);
    expect(reports.at(-1)).toMatchObject({ received: known.size, total: known.size });
    await holdsBytes(a);
  });

  it("resumes for as long as each attempt gets further", async () => {
    const { result, requests } = await fetchFrom((request, response) =>
      cutAfter(response, beginFile(request, response, bytes).subarray(0, 50_000)),
    );
    await holdsBytes(await result);
    expect(requests.at(-1).headers.range).toMatch(/^bytes=2\d{5}-$/);
  });

  it("resumes what an earlier run left", async () => {
    const folder = await scratch();
    const failing: Handler = (request, response, count) =>
      count > 1
        ? response.writeHead(503).end()
        : cutAfter(response, beginFile(request, response, bytes).subarray(0, 1000));
    await expect((await fetchFrom(failing, known, { folder })).result).rejects.toThrow("HTTP 503");
    const { result, requests } = await fetchFrom(sendFile(bytes), known, { folder });
    await holdsBytes(await result);
    expect(requests.map(({ headers }) => headers.range)).toEqual(["bytes=1000-"]);
  });

  const wrong = Buffer.alloc(bytes.length);
  const half: Handler = (q, r) => cutAfter(r, beginFile(q, r, bytes).subarray(0, 1000));
  const chunked =
    (body: Buffer): Handler =>
    (_, r) =>
      r.write(body, () => r.end());
  it.each<[string, Handler[]]>([
    ["ignores ranges", [half, (_, r) => r.end(bytes)]],
    ["refuses the range", [half, (_, r) => r.writeHead(416).end()]],
    [
      "sends another range",
      [half, (_, r) => r.writeHead(206, { "content-range": "bytes 5-6/300000" }).end("ab")],
    ],
    ["ends early with no error", [chunked(bytes.subarray(0, 99))]],
    ["sends too much", [chunked(Buffer.concat([bytes, bytes]))]],
    ["sends wrong bytes", [sendFile(wrong)]],
    ["sends an error page as 200", [(_, r) => r.end("<html>")]],
    ["is overloaded", [(_, r) => r.writeHead(429).end(), (_, r) => r.writeHead(502).end()]],
    ["stalls in the body", [(q, r) => r.write(beginFile(q, r, bytes).subarray(0, 9))]],
    ["never answers", [() => undefined]],
  ])("copes with a server that %s", async (_, faults) => {
    const handler: Handler = (q, r, count) => (faults[count - 1] ?? sendFile(bytes))(q, r, count);
    const { result } = await fetchFrom(handler, known, { patience: { stallMs: 500 } });
    await holdsBytes(await result);
  });

  it("keeps nothing whose checksum is wrong", async () => {
    const { result, requests, folder } = await fetchFrom(sendFile(wrong), {
      sha1: digest("sha1", bytes),
    });
    await expect(result).rejects.toMatchObject({ code: "CHECKSUM_MISMATCH" });
    expect([requests.length, await readdir(join(folder, "v1/files"))]).toEqual([3, []]);
  });

  it("never joins two versions of a file that has no checksum", async () => {
    const { result } = await fetchFrom(
      (q, r, count) =>
        count === 1
          ? cutAfter(r, beginFile(q, r, wrong).subarray(0, 999))
          : sendFile(bytes)(q, r, count),
      {},
    );
    await holdsBytes(await result);
  });

  it("fails at once on a 404, and stops the other downloads", async () => {
    const { url, requests } = await serve((q, r) => q.url === "/gone" && r.writeHead(404).end());
    const { store } = await newStore();
    const both = store.fetchAll([{ url: `${url}/slow`, ...known }, { url: `${url}/gone` }]);
    await expect(both).rejects.toMatchObject({ code: "DOWNLOAD_NOT_FOUND" });
    expect(requests.filter((request) => request.url === "/gone")).toHaveLength(1);
  });

  it.each([
    ["DISK_FULL", { ...known, size: 2 ** 52 }],
    ["CHECKSUM_INVALID", { sha256: "../../escape" }],
  ])("says %s before any request", async (code, download) => {
    const { result, requests } = await fetchFrom(sendFile(bytes), download);
    await expect(result).rejects.toMatchObject({ code });
    expect(requests).toEqual([]);
  });

  it("lets two stores on one folder share a download", async () => {
    const { url, requests } = await serve((q, r) => setTimeout(sendFile(bytes), 300, q, r));
    const folder = await scratch();
    const fetch = async () => (await newStore({ folder })).store.fetchAll([{ url, ...known }]);
    const [first, second] = await Promise.all([fetch(), fetch()]);
    expect([second, requests.length]).toEqual([first, 1]);
  });

  it("reads a file: mirror", async () => {
    const mirror = await scratch();
    await writeFile(join(mirror, "a b.zip"), bytes);
    const mirrors = [{ prefix: "https://example.invalid/", url: `file://${mirror}` }];
    const { store } = await newStore({ mirrors });
    const [path] = await store.fetchAll([{ url: "https://example.invalid/a%20b.zip", ...known }]);
    await holdsBytes(path);
    await expect(store.fetchAll([{ url: "https://example.invalid/b" }])).rejects.toThrow(
      "no such file",
    );
  });
});

describe("pinAll", () => {
  it.each([{}, { sha1: digest("sha1", bytes) }])("downloads once, given %j", async (given) => {
    const { url, requests } = await serve(sendFile(bytes));
    const { store } = await newStore();
    const [pinned] = await store.pinAll([{ url, ...given }]);
    await store.fetchAll([pinned]);
    expect([pinned, requests.length]).toEqual([{ url, ...known }, 1]);
    expect(await store.prune()).toBe(known.size);
  });

  it("gives each of many URLs its own file's checksum", async () => {
    const { url } = await serve((q, r) => r.end(q.url.slice(-1)));
    const { store } = await newStore();
    const pins = Array.from({ length: 20 }, (_, n) => ({
      url: new URL(`/${n}`, url).href,
      size: 1,
      sha256: digest("sha256", Buffer.from(`${n % 10}`)),
    }));
    const found = await store.pinAll(pins.map((pin, n) => (n % 3 ? { url: pin.url } : pin)));
    expect(new Set(found)).toEqual(new Set(pins));
  });

  it("asks only for the size when it has the checksum", async () => {
    const { url } = await serve((q, r) => r.write(beginFile(q, r, bytes).subarray(0, 1)));
    const { store } = await newStore();
    expect(await store.pinAll([{ url, sha256: known.sha256 }])).toEqual([{ url, ...known }]);
  });
});

it("prunes only what is neither linked nor part of a running fetch", async () => {
  let finish: () => void;
  const { url } = await serve((q, r) =>
    q.url === "/slow" ? (finish = () => r.end()) : r.end(q.url),
  );
  const { store, folder } = await newStore();
  const files = ["/linked", "/wanted", "/unused!"].map((path) => ({
    url: url + path,
    sha256: digest("sha256", Buffer.from(path)),
  }));
  const paths = await store.fetchAll(files);
  await link(paths[0], join(folder, "mine"));
  const running = store.fetchAll([files[1], { url: `${url}/slow` }]);
  await vi.waitUntil(() => finish, 10_000);
  expect([await store.prune({ dryRun: true }), await store.prune(), await store.prune()]).toEqual([
    8, 8, 0,
  ]);
  finish();
  await running;
  const left = await Promise.all(paths.map((path) => readFile(path, "utf8").catch(() => "gone")));
  expect(left).toEqual(["/linked", "/wanted", "gone"]);
});

it("draws progress on one line", () => {
  expect(formatProgress({ received: 2 ** 29, total: 2 ** 31, bytesPerSecond: 2 ** 20 })).toBe(
    "[#####---------------] 25% 512 MiB of 2 GiB, 1 MiB/s",
  );
});
