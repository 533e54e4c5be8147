// A Debian 13 machine of a test's own, with real systemd and sshd, in systemd-nspawn.
import { spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { finishesWithin, pollUntil } from "../../runtime/host/deadline.ts";
import { run } from "../../runtime/host/run.ts";
import type { VmFile } from "../../schemas/vm.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { APT_ORIGIN, buildVmRoot, PASSWORD } from "./debian-root.ts";
import type { PrivateMounts } from "./mounts.ts";
import { startRelay } from "./relay.ts";
import { makeKey } from "./sshd.ts";

export const canRunMachines = process.arch === "x64" && process.getuid?.() === 0;

/** What udev would do. The stand-in's emulator takes any node for KVM, so it is a /dev/null. */
const NODES: VmFile = {
  path: "/etc/systemd/system/systemd-tmpfiles-setup.service.d/nodes.conf",
  content: `[Service]
ExecStartPost=sh -ec 'groupadd -f -r kvm; mknod -m 660 /dev/kvm c 1 3; chgrp kvm /dev/kvm; chmod 666 /dev/net/tun'
`,
  mode: "0644",
};

/** What a cloud would do at boot. */
const FIRST_STEPS = `set -e
  ip address add "$1/24" dev eth0; ip link set eth0 up; ip route add default via "$2"
  id admin || useradd -m -p '*' admin
  echo 'admin ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/admin
  mkdir -p ~admin/.ssh && echo "$3" > ~admin/.ssh/authorized_keys
  echo "127.0.0.1 localhost $(hostname)" > /etc/hosts && echo 'nameserver 127.0.0.53' > /etc/resolv.conf`;

/** With no systemd to give it a scope, each machine needs a control group of its own, below ours. */
function ownControlGroups(name: string) {
  if (existsSync("/run/systemd/system")) return [];
  const own = readFileSync("/proc/self/cgroup", "utf8");
  const places = [
    ["/sys/fs/cgroup", /^0::(.*)/m],
    ["/sys/fs/cgroup/unified", /^0::(.*)/m],
    ["/sys/fs/cgroup/systemd", /name=systemd:(.*)/],
  ] as const;
  return places
    .filter(([root]) => existsSync(join(root, "cgroup.procs")))
    .map(([root, pattern]) => join(root, pattern.exec(own)?.[1] ?? "", name));
}

export interface MachineOptions {
  /** That of a machine which has stopped. It is only read. */
  disk?: string;
  /** Folders of ours that it sees at the same path, and cannot change. */
  shared?: string[];
  /** Written before it boots, as cloud-init would. */
  files?: VmFile[];
  /** It then writes to a disk of that namespace, `room`, which a test can fill. */
  mounts?: PrivateMounts;
}

export async function startMachine(options: MachineOptions = {}) {
  const { disk, shared = [], files = [], mounts } = options;
  const base = await buildVmRoot(cachePath());
  const folder = mkdtempSync(join(tmpdir(), "dk-"));
  const name = `dk${randomBytes(3).toString("hex")}`;
  const [outside, address] = ((net) => [`${net}.1`, `${net}.2`])(
    `172.${16 + randomInt(12)}.${randomInt(256)}`,
  );
  const groups = ownControlGroups(name);
  const [upper, work, root] = ["upper", "work", "root"].map((part) => join(folder, part));
  const room = await mounts?.disk(folder);
  const reach = (path: string) => mounts?.outside(path) ?? path;
  for (const path of [...[upper, work, root].map(reach), ...groups]) mkdirSync(path);
  for (const { path, content, mode } of [NODES, ...files]) {
    mkdirSync(dirname(join(reach(upper), path)), { recursive: true });
    writeFileSync(join(reach(upper), path), content, { mode });
  }
  const layers = `lowerdir=${[disk, base.root].filter(Boolean).join(":")},upperdir=${upper},workdir=${work}`;
  const script = `for group in ${groups.join(" ")}; do echo $$ > $group/cgroup.procs; done
    mount -t overlay overlay -o "$0" "$1" && shift && exec "$@"`;
  const args = [
    ...[
      "--pdeathsig=TERM",
      ...(mounts?.enter() ?? []),
      "unshare",
      "--mount",
      "sh",
      "-c",
      script,
      layers,
      root,
    ],
    ...["systemd-nspawn", "--boot", `--directory=${root}`, `--machine=${name}`, "--register=no"],
    ...[`--network-veth-extra=${name}:eth0`, "--link-journal=no", "--resolv-conf=off"],
    ...shared.map((path) => `--bind-ro=${path}`),
    ...["--console=read-only", ...(groups.length > 0 ? ["--keep-unit"] : [])],
  ];
  const log = openSync(join(folder, "log"), "w");
  const env = { ...process.env, SYSTEMD_NSPAWN_UNIFIED_HIERARCHY: "1" };
  const nspawn = spawn("setpriv", args, { env, stdio: ["ignore", log, log] });
  const ended = once(nspawn, "exit");

  const leader = () =>
    readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, "utf8").trim();
  /** Runs a script there as root. Its arguments are $1 and on. */
  const sh = async (lines: string, ...words: string[]) => {
    const inside = [
      "--target",
      leader(),
      "--all",
      "env",
      "-i",
      "PATH=/usr/local/sbin:/usr/sbin:/usr/bin",
    ];
    return (
      await run("nsenter", [...inside, "sh", "-c", lines, "sh", ...words], { timeoutMs: 300_000 })
    ).trim();
  };
  const isUp = () => sh("systemctl is-active ssh.service").then(Boolean, () => false);
  if (
    !(await pollUntil(async () => nspawn.exitCode !== null || isUp(), 120_000)) ||
    nspawn.exitCode !== null
  )
    throw new Error(`The machine did not boot:\n${readFileSync(join(folder, "log"), "utf8")}`);
  await run("ip", ["address", "add", `${outside}/24`, "dev", name]);
  await run("ip", ["link", "set", name, "up"]);
  const keyFile = join(folder, "key");
  await sh(FIRST_STEPS, address, outside, await makeKey(keyFile));

  const apt = await startMirror({ "/": base.repository });
  const upstream = (process.env.DROIDKILN_MIRROR ?? "").split(" ").map((pair) => pair.split("="));
  const relayTo = (url: string) =>
    startRelay(outside, { host: "127.0.0.1", port: Number(new URL(url).port) });
  const [sshRelay, aptRelay, downloads] = await Promise.all([
    startRelay("127.0.0.1", { host: address, port: 22 }),
    relayTo(apt.url),
    relayTo(upstream[0][1]),
  ]);
  const origin = (port: number) => `http://user:${PASSWORD}@${outside}:${port}`;
  const stop = async () => {
    nspawn.kill();
    if (await finishesWithin(ended, 180_000)) return;
    process.kill(Number(leader()), "SIGKILL");
    throw new Error("The machine did not power off.");
  };
  return {
    sh,
    address,
    /** The test's address, as the machine sees it. */
    outside,
    disk: upper,
    room,
    apt,
    keyFile,
    ssh: {
      host: `admin@127.0.0.1:${sshRelay.port}`,
      hostKey: await sh("cat /etc/ssh/ssh_host_ed25519_key.pub"),
      privateKey: readFileSync(keyFile, "utf8"),
    },
    sshRelay,
    /** The machine's way to the SDK. */
    downloads,
    /** For DROIDKILN_MIRROR. */
    mirrors: [
      `${APT_ORIGIN}=${origin(aptRelay.port)}`,
      ...upstream.map(
        ([prefix, url]) => `${prefix}=${origin(downloads.port)}${new URL(url).pathname}`,
      ),
    ].join(" "),
    stop,
    async close() {
      for (const relay of [sshRelay, aptRelay, downloads]) relay.close();
      await Promise.all([stop(), apt.close()]);
      for (const group of groups) await run("find", [group, "-depth", "-type", "d", "-delete"]);
      await run("rm", ["-rf", folder]);
    },
  };
}

export type TestMachine = Awaited<ReturnType<typeof startMachine>>;
