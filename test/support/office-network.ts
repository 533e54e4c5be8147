// A network whose only way out is a proxy with a password, to servers of a private authority.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Handler } from "../unit/downloads/support.ts";
import { scratchFolder } from "./project.ts";

export const PROXY_PASSWORD = "hunter2-of-the-proxy";

/** `origins` maps each host to the URL on loopback that answers for it. No other can be reached. */
export async function startOfficeNetwork(origins: Record<string, string>) {
  const cwd = scratchFolder();
  const certify = (name: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`, "-subj", `/CN=Office ${name}`];
    execFileSync("openssl", ["req", "-x509", ...key, ...files, ...more], { cwd, stdio: "pipe" });
    return readFileSync(join(cwd, `${name}.pem`), "utf8");
  };
  const authority = certify("ca");
  const names = Object.keys(origins).map((host) => `DNS:${host}`);
  const cert = certify(
    "server",
    ...["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", `subjectAltName=${names.join()}`],
    ...["-addext", "basicConstraints=CA:FALSE"],
  );

  /** Each answers one request in the origin's place. */
  const faults: Handler[] = [];
  const requests: { url: string; range?: string }[] = [];
  const key = readFileSync(join(cwd, "server.key"));
  const secure = createSecureServer({ cert, key }, (request, response) => {
    const { host, range } = request.headers;
    const count = requests.push({ url: `https://${host}${request.url}`, range });
    if (faults.length > 0) return void faults.shift()(request, response, count);
    forward(origins[host] + request.url, { headers: range ? { range } : {} }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).end();
  });
  const login = `Basic ${Buffer.from(`me:${PROXY_PASSWORD}`).toString("base64")}`;
  const proxy = createServer().on("connect", ({ headers }, socket) => {
    socket.on("error", () => undefined);
    if (headers["proxy-authorization"] !== login) return socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://me:${PROXY_PASSWORD}@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { authority, url, faults, requests, close: () => void proxy.close() };
}
