// The spec's proxy and CA are the only way to the ISO: its host has no address and a private CA.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, it } from "vitest";
import { droidkiln, droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { serve } from "../unit/downloads/support.ts";

it("locks and builds through the spec's proxy, trusting the spec's CA", async () => {
  const cwd = scratchFolder();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Office
    -keyout key.pem -out ca.pem -addext subjectAltName=DNS:office.invalid`;
  execFileSync("openssl", request.split(/\s+/), { cwd, stdio: "pipe" });
  const [key, cert] = ["key.pem", "ca.pem"].map((name) => readFileSync(join(cwd, name)));
  let downloads = 0;
  const office = createServer({ key, cert }, (_, response) => {
    downloads++;
    response.end("no ISO");
  });
  const proxy = await serve(() => undefined);
  proxy.server.on("connect", (_, socket) => {
    socket.on("error", () => undefined).write("HTTP/1.1 200 OK\r\n\r\n");
    office.emit("connection", socket);
  });
  writeFiles(cwd, {
    "shop.yaml": {
      name: "shop",
      system: { iso: "https://office.invalid/android.iso" },
      // Loopback by another spelling, which a build does not pass over.
      network: { proxy: proxy.host.replace("127.0.0.1", "0.0.0.0"), certificates: ["ca.pem"] },
    },
  });
  const names = ["http_proxy", "https_proxy", "no_proxy"];
  const bare = Object.fromEntries(
    names.flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, ""]),
  );
  const inHome = (home: string) => ({ cwd, env: { ...bare, DROIDKILN_HOME: join(cwd, home) } });

  await droidkilnJson(["lock", "shop.yaml"], inHome("locking"));
  expect(downloads).toBe(1);
  const { output } = await droidkiln(["build", "shop.yaml"], inHome("building"));
  expect(downloads, output).toBe(2);
  expect(output).toContain("is no ISO 9660 image");
});
