// A Docker engine of a test's own.
import { spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { pollUntil } from "../../runtime/host/deadline.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { APT_ORIGIN, buildDockerBase, PASSWORD } from "./debian-root.ts";
import { execute, scratchFolder, writeFiles } from "./project.ts";

export const BASE = "test-base:13";

async function root(program: string, ...args: string[]) {
  const { status, output } = await execute(program, args);
  expect(status, output).toBe(0);
}

/** dockerd needs root, and the emulator x86-64. */
export const canRunDocker = process.arch === "x64" && process.getuid?.() === 0;

/** Runs Docker's client with `env`. `docker` expects success; `attempt` does not. */
function clientOf(env: NodeJS.ProcessEnv) {
  const attempt = (...args: string[]) => execute("docker", args, { env });
  const docker = async (...args: string[]) => {
    const { status, stdout, output } = await attempt(...args);
    expect(status, output).toBe(0);
    return stdout.trim();
  };
  const lines = async (...args: string[]) => (await docker(...args)).split("\n").filter(Boolean);
  return {
    docker,
    attempt,
    lines,
    inspect: async (name: string) => JSON.parse(await docker("inspect", name))[0],
    tags: async () => (await lines("images", "--format={{.Repository}}:{{.Tag}}")).sort(),
    containers: () => lines("ps", "--all", "--format={{.Names}}"),
  };
}

/** It has a bridge of its own, sets no firewall rule, and holds only the image BASE. */
export async function startDocker() {
  // A socket's path must be short.
  const folder = mkdtempSync(join(tmpdir(), "dk-"));
  const bridge = `dk${randomBytes(3).toString("hex")}`;
  await root("ip", "link", "add", bridge, "type", "bridge");
  const outside = `172.29.${randomInt(256)}.1`;
  await root("ip", "address", "add", `${outside}/24`, "dev", bridge);
  const host = `unix://${folder}/docker.sock`;
  // No filter: Docker 20.10's denies process_vm_readv, and the stand-in's proot then crawls.
  writeFiles(folder, { "daemon.json": "{}", "seccomp.json": "{}" });
  const [program, ...args] = [
    ...["setpriv", "--pdeathsig=TERM", "dockerd", `--host=${host}`],
    ...[`--config-file=${folder}/daemon.json`, `--data-root=${folder}/data`],
    ...[`--exec-root=${folder}/exec`, `--pidfile=${folder}/pid`],
    ...[`--bridge=${bridge}`, "--iptables=false", "--ip-forward=false"],
    ...[`--containerd-namespace=${bridge}`, `--seccomp-profile=${folder}/seccomp.json`],
  ];
  const log = openSync(join(folder, "log"), "w");
  const daemon = spawn(program, args, { stdio: ["ignore", log, log] });
  const ended = once(daemon, "exit");

  const base = await buildDockerBase(cachePath());
  const apt = await startMirror({ "/": base.repository });
  // The stand-in's emulator takes any node that it can open for KVM. This one is a /dev/null.
  const kvm = { path: join(folder, "kvm"), group: "4321" };
  await root("mknod", "--mode=660", kvm.path, "c", "1", "3");
  await root("chown", `0:${kvm.group}`, kvm.path);
  const aptMirror = `${APT_ORIGIN}=${apt.url.replace("//", `//user:${PASSWORD}@`)}`;
  const proxies = { default: { ftpProxy: `http://user:${PASSWORD}@127.0.0.1:9` } };
  const env = {
    DOCKER_HOST: host,
    DOCKER_CONTEXT: undefined,
    DOCKER_CONFIG: writeFiles(scratchFolder(), { "config.json": JSON.stringify({ proxies }) }),
    ANDROID_EMULATOR_KVM_DEVICE: kvm.path,
    DROIDKILN_HOME: join(scratchFolder(), "home"),
    DROIDKILN_MIRROR: `${process.env.DROIDKILN_MIRROR} ${aptMirror}`,
  };
  const client = clientOf(env);
  const answers = async () => (await client.attempt("version")).status === 0;
  await pollUntil(async () => daemon.exitCode !== null || answers(), 60_000);
  expect(await answers(), readFileSync(join(folder, "log"), "utf8")).toBe(true);
  await client.docker("import", base.root, BASE);

  async function close() {
    const running = await client.lines("ps", "--quiet");
    if (running.length > 0) await client.attempt("kill", ...running);
    daemon.kill();
    await Promise.all([ended, apt.close()]);
    await root("ip", "link", "delete", bridge);
    // dockerd leaves its handle on the host's network mounted.
    await root("sh", "-c", 'umount -q "$0/exec/netns/default"; rm -rf "$0"', folder);
  }
  return { ...client, env, kvm, apt, outside, root, close };
}

export type TestDocker = Awaited<ReturnType<typeof startDocker>>;
