// A network whose only way out is a proxy, to servers of a private authority.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { listen } from "../../runtime/server/addresses.ts";
import type { Handler } from "../unit/downloads/support.ts";
import { scratchFolder } from "./project.ts";

export const PROXY_PASSWORD = "hunter2-of-the-proxy";

/** For `origins`: where the suite's mirror has what Google serves. */
export const googleOrigin = () => ({
  "dl.google.com": /dl\.google\.com\S*=(\S*)\/android\/repository/.exec(
    process.env.DROIDKILN_MIRROR,
  )[1],
});

/**
 * `origins` maps each host to the URL on loopback that answers for it. No other can be reached.
 * With `openAt`, the proxy is one that a spec can name: at that address of ours, with no password.
 */
export async function startOfficeNetwork(origins: Record<string, string>, openAt?: string) {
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
    if (!openAt && headers["proxy-authorization"] !== login)
      return socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  const host = openAt ?? "127.0.0.1";
  const address = `${host}:${await listen(proxy, host, 0)}`;
  const url = `http://me:${PROXY_PASSWORD}@${address}`;
  return { authority, address, url, faults, requests, close: () => void proxy.close() };
}
