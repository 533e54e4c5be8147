import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { pollUntil } from "../../runtime/host/deadline.ts";
import { freePort } from "./ports.ts";
import { scratchFolder, writeFiles } from "./project.ts";

/** Debian's docker-registry, on loopback. */
export async function startRegistry() {
  const address = `127.0.0.1:${await freePort()}`;
  const folder = scratchFolder();
  const storage = { filesystem: { rootdirectory: folder } };
  writeFiles(folder, { "config.yml": { version: "0.1", storage, http: { addr: address } } });
  const args = ["--pdeathsig=TERM", "docker-registry", "serve", join(folder, "config.yml")];
  const registry = spawn("setpriv", args, { stdio: "ignore" });
  const get = (path: string) => fetch(`http://${address}/v2/${path}`);
  expect(await pollUntil(() => get("").then(Boolean, () => false), 30_000)).toBe(true);
  return { address, get, close: () => void registry.kill() };
}
