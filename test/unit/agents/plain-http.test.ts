import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { shortTransport } from "../../../runtime/client/short-transport.ts";
import { textOf } from "../../../runtime/client/transport.ts";
import { answerReader } from "../../../runtime/host/plain-http.ts";

it("reads an answer however it is cut, and only once it is whole", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constant("\r\n\r\ncontent-length: 1\r\n"),
  );
  fc.assert(
    fc.property(text, fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }), (body, cuts) => {
      const head = `HTTP/1.1 404 No\r\nX-Content-Length: 9\r\nContent-Length: ${Buffer.byteLength(body)}\r\nA: b`;
      const [bytes, read, answers] = [Buffer.from(`${head}\r\n\r\n${body}`), answerReader(), []];
      for (let at = 0, turn = 0; at < bytes.length; turn++)
        answers.push(read(bytes.subarray(at, (at += cuts[turn % cuts.length]))));
      expect(answers.pop()).toEqual({ status: 404, body: Buffer.from(body) });
      expect(answers.filter(Boolean)).toEqual([]);
    }),
  );
});

it.each([
  ["has no length", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"],
  ["is too long", "HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\n"],
  ["is not HTTP", "SSH-2.0\r\n\r\n"],
  ["has a head with no end", "a".repeat(20_000)],
])("refuses an answer that %s", (_, text) => {
  expect(() => answerReader()(Buffer.from(text))).toThrow("malformed or too long");
});

it("keeps one connection, opens more for calls at once, and replaces one that was closed", async () => {
  const server = createServer((request, response) => response.end(request.url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  let connections = 0;
  server.on("connection", () => connections++);
  const url = `http://127.0.0.1:${server.address().port}`;
  const transport = shortTransport(url);
  const get = async (path, headers = {}) => {
    const { signal } = new AbortController();
    return textOf((await transport(url + path, { method: "GET", headers, signal })).body);
  };
  expect([await get("/a"), await get("/b"), connections]).toEqual(["/a", "/b", 1]);
  expect([...(await Promise.all([get("/c"), get("/d")])), connections]).toEqual(["/c", "/d", 2]);
  server.closeAllConnections();
  await expect.poll(() => get("/e").catch(String)).toBe("/e");
  await expect(get("/f", { a: "b\r\nc: d" })).rejects.toThrow("line break");
});
