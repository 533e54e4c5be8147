import { inspect } from "node:util";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { applyMirrors, mirrorsFromEnvironment, parseMirror } from "../../../schemas/mirrors.ts";
import { newStore, serve } from "./support.ts";

const basic = `Basic ${btoa("me:s3cr@t")}`;
const upstream = "http://example.invalid/";

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"]) {
    vi.stubEnv(name, undefined).stubEnv(name.toUpperCase(), undefined);
  }
});
afterEach(() => void vi.unstubAllEnvs());

describe("mirrors", () => {
  it.each([
    ["https://a.test/=http://m/x/", "http://m/x/dir/f.zip"],
    ["https://a.test/=http://m/x", "http://m/x/dir/f.zip"],
    ["https://a.test=http://m", "http://m/dir/f.zip"],
    ["https://a.test/dir=file:///m/", "file:///m/f.zip"],
    ["https://a.test/dir/f.zip=http://m/g.zip", "http://m/g.zip"],
    ["https://a.test/=http://short/\n https://a.test/dir/=http://long/", "http://long/f.zip"],
    ["https://a.te=http://m", "https://a.test/dir/f.zip"],
    ["", "https://a.test/dir/f.zip"],
  ])("%j gives %s", (DROIDKILN_MIRROR, expected) => {
    const mirrors = mirrorsFromEnvironment({ DROIDKILN_MIRROR });
    expect(applyMirrors("https://a.test/dir/f.zip", mirrors)).toBe(expected);
  });

  it.each([
    "http://me:s3cr@m/",
    "a.test=http://me:s3cr@m/",
    "https://a.test/=ftp://me:s3cr@m/",
    "https://a.test/=http://me:s3cr/t@m/",
  ])("refuses %s without repeating the password", (text) => {
    expect(() => parseMirror(text)).toThrow(
      expect.objectContaining({
        code: "MIRROR_INVALID",
        message: expect.not.stringContaining("s3cr"),
      }),
    );
  });

  it("stays on the mirror's host, whatever the path", () => {
    fc.assert(
      fc.property(fc.string(), fc.constantFrom("", "/"), (rest, slash) => {
        const mirror = parseMirror(`https://a.test${slash}=http://m.test`);
        expect(new URL(applyMirrors(`https://a.test/${rest}`, [mirror])).host).toBe("m.test");
      }),
    );
  });
});

it("sends a mirror's credentials to it alone, and keeps them out of errors", async () => {
  const other = await serve((_, response) => response.writeHead(403).end());
  const mirror = await serve(({ url }, response) =>
    response.writeHead(302, { location: url === "/f" ? "/g" : other.url }).end(),
  );
  const mirrors = [{ prefix: upstream, url: `http://me:s3cr%40t@${mirror.host}/` }];
  const { store } = await newStore({ mirrors });
  const error = await store.fetchAll([{ url: `${upstream}f` }]).catch((thrown) => thrown);
  expect(error.message).toContain(`${mirror.url}/f: HTTP 403`);
  expect(inspect(error)).not.toContain("s3cr");
  const sent = [...mirror.requests, ...other.requests].map(({ headers }) => headers.authorization);
  expect(sent).toEqual([basic, basic, undefined]);
});

it.each([
  ["/loop", "over 10 redirects"],
  ["file:///nowhere", "something other than HTTP"],
])("does not follow a redirect to %s", async (location, message) => {
  const { url } = await serve((_, response) => response.writeHead(302, { location }).end());
  await expect((await newStore()).store.fetchAll([{ url }])).rejects.toThrow(message);
});

describe("proxies", () => {
  it.each(["http_proxy", "HTTP_PROXY"])("uses %s, with its credentials", async (name) => {
    const proxy = await serve((_, response) => response.end("through"));
    vi.stubEnv(name, `me:s3cr%40t@${proxy.host}`);
    expect((await (await newStore()).store.pinAll([{ url: upstream }]))[0].size).toBe(7);
    const [{ url, headers }] = proxy.requests;
    expect([url, headers["proxy-authorization"]]).toEqual([upstream, basic]);
  });

  it("tunnels HTTPS, and fails at once when the proxy wants other credentials", async () => {
    const proxy = await serve(() => undefined);
    const tunnels: string[] = [];
    proxy.server.on("connect", ({ url }, socket) => {
      tunnels.push(url);
      socket.end("HTTP/1.1 407 No\r\n\r\n");
    });
    vi.stubEnv("HTTPS_PROXY", `http://me:s3cr@${proxy.host}`);
    const { store } = await newStore();
    const error = await store
      .pinAll([{ url: "https://example.invalid/" }])
      .catch((thrown) => thrown);
    expect([error.message, tunnels]).toEqual([
      expect.stringContaining("407"),
      ["example.invalid:443"],
    ]);
    expect(inspect(error)).not.toContain("s3cr");
  });

  it("goes straight to loopback and to hosts in NO_PROXY", async () => {
    const proxy = await serve((_, response) => response.end("through"));
    const direct = await serve((_, response) => response.end("direct"));
    vi.stubEnv("HTTP_PROXY", proxy.url);
    const { store } = await newStore();
    // Loopback by another spelling, which is not exempt by itself.
    const url = direct.url.replace("127.0.0.1", "0.0.0.0");
    const sizes = [(await store.pinAll([direct]))[0].size, (await store.pinAll([{ url }]))[0].size];
    vi.stubEnv("no_proxy", "other.test,0.0.0.0");
    expect([...sizes, (await store.pinAll([{ url }]))[0].size]).toEqual([6, 7, 6]);
  });
});
