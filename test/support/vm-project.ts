// A project that builds on a test machine, and ways to look at the devices there.
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "vitest";
import WebSocket, { type ClientOptions } from "ws";
import { PASSWORD } from "./debian-root.ts";
import type { TestMachine } from "./machine.ts";
import { scratchFolder, writeFiles } from "./project.ts";
import { ownProjectFile, runPulumi, shipped } from "./pulumi.ts";

export const phone = {
  name: "phone",
  system: "system-images;android-35;google_apis;x86_64",
  device: { width: 360, height: 640, density: 160 },
};

export const sshFlags = ({ ssh, keyFile }: TestMachine) => [
  ...[`--ssh=${ssh.host}`, `--ssh-key=${keyFile}`, `--ssh-host-key=${ssh.hostKey}`],
];

/** The shipped ssh stack, aimed at the machine. */
export async function sshProject(machine: TestMachine, config: object = {}) {
  const cwd = writeFiles(scratchFolder(), {
    "Pulumi.yaml": ownProjectFile(),
    "phone.yaml": phone,
    "stacks/Pulumi.ssh.yaml": {
      config: {
        ...shipped("stacks/Pulumi.ssh.yaml").config,
        "droidkiln:spec": "phone.yaml",
        "droidkiln:sshHost": machine.ssh.host,
        "droidkiln:sshHostKey": machine.ssh.hostKey,
        "droidkiln:acceptLicenses": ["android-sdk-license"],
        "droidkiln:bootTimeout": "3m",
        ...config,
      },
    },
  });
  const state = scratchFolder().replace(/[^/]*$/, `state-${machine.sshRelay.port}`);
  const env = {
    DROIDKILN_MIRROR: machine.mirrors,
    DROIDKILN_HOME: join(cwd, "home"),
    PULUMI_BACKEND_URL: `file://${writeFiles(state, { empty: "" })}`,
  };
  const pulumi = async (...args: string[]) => {
    const { output } = await runPulumi([args[0], "--stack=ssh", ...args.slice(1)], { cwd, env });
    expect(output).not.toContain(PASSWORD);
    return output;
  };
  await pulumi("stack", "init");
  await pulumi(
    "config",
    "set",
    "--secret",
    "droidkiln:sshPrivateKey",
    "--",
    machine.ssh.privateKey,
  );
  return { cwd, env, pulumi, up: () => pulumi("up", "--yes", "--skip-preview") };
}

/** The first words of a device's VNC server. */
export async function vncGreeting(url: string, token: string, options: ClientOptions = {}) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${url}/api/tunnels/vnc`, { ...options, headers });
  const [greeting] = await once(socket, "message", { signal: AbortSignal.timeout(60_000) });
  socket.terminate();
  return String(greeting);
}
