import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import type { System } from "../android/system/system.ts";

const NAME = "houdini9_y.sfs";
const FOLDER = "/data/media/0/arm";
const LIBRARY = "/system/lib/libhoudini.so";
const RETRY_MS = 10_000;

const mount = (...args: string[]) =>
  spawnSync("/system/bin/busybox", ["mount", ...args]).status === 0;

/** device/generic/common's enable_nativebridge: it downloads nothing, and tries for ever. */
function enable(system: System): void {
  if (system.properties.get("persist.sys.nativebridge") !== "1" || statSync(LIBRARY).size > 0)
    return;
  system.properties.set("init.svc.nativebridge", "running");
  mkdirSync(FOLDER, { recursive: true });
  if (existsSync(`/data/arm/${NAME}`)) renameSync(`/data/arm/${NAME}`, `${FOLDER}/${NAME}`);
  if (!mount("-t", "squashfs", "-o", "loop,ro", `${FOLDER}/${NAME}`, "/system/lib/arm")) {
    return void setTimeout(enable, RETRY_MS, system);
  }
  mount("--bind", "/system/lib/arm/libhoudini.so", LIBRARY);
  system.log.write("I", "houdini", "houdini enabled", "main");
  system.properties.set("init.svc.nativebridge", "stopped");
}

export function serveNativeBridge(system: System): void {
  enable(system);
  system.properties.on("set", (name) => {
    const running = system.properties.get("init.svc.nativebridge") === "running";
    if (name === "persist.sys.nativebridge" && !running) setTimeout(enable, 100, system);
  });
}
