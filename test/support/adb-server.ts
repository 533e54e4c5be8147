import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";

/** A stock adb server on a private socket, which the environment then names. */
export async function startAdbServer(keyFile?: string) {
  const home = mkdtempSync(join(tmpdir(), "adb-"));
  const socket = join(home, "socket");
  const address = { ADB_SERVER_SOCKET: `localfilesystem:${socket}` };
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    ADB_USB: "0",
    ADB_EMU: "0",
    ADB_MDNS: "0",
    ADB_VENDOR_KEYS: keyFile,
    ...address,
  };
  const child = spawn("adb", ["server", "nodaemon"], { env, stdio: "ignore" });
  await vi.waitUntil(() => existsSync(socket), 30_000);
  vi.stubEnv("ADB_SERVER_SOCKET", address.ADB_SERVER_SOCKET);
  return {
    adb: (...words: string[]) => promisify(execFile)("adb", words, { env, timeout: 60_000 }),
    async close() {
      child.kill("SIGKILL");
      await once(child, "exit");
      rmSync(home, { recursive: true });
    },
  };
}
