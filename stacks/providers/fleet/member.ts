// Makes a running VM's devices a fleet's, and drains them before the VM goes.
import { join } from "shlex";
import { messageOf } from "../../../schemas/errors.ts";
import { FLEET_PORT } from "../../../schemas/fleet.ts";
import { SYSTEM_PATH, vmPaths } from "../../../schemas/vm.ts";
import { rootShell } from "../../targets/root-shell.ts";
import { SshLink } from "../../targets/ssh-link.ts";
import { resolveSsh, type SshArgs } from "../../targets/ssh-settings.ts";
import { configureVm } from "../../targets/vm-control.ts";
import type { CallResource } from "../provider.ts";
import { waitForVm } from "../wait-for-vm.ts";

export interface MemberInput {
  ssh: SshArgs;
  /** Of its devices. */
  names: string[];
  fleetKeys: string;
  /** The public half of the connection file's key. */
  jobKey: string;
  drainTimeoutMs: number;
}

const SPARE_MS = 120_000;
const ADD_LINE =
  'grep -qxF "$1" .ssh/authorized_keys || printf "\\n%s\\n" "$1" >> .ssh/authorized_keys';

const serverCommand = (verb: string, { names }: MemberInput): string[] => [
  ...["node", vmPaths.server, verb, "--count", String(names.length)],
];

/** A job's key reaches the devices' TLS ports, and can do nothing else. */
function authorizedLine(input: MemberInput): string {
  const command = join(["env", `PATH=${SYSTEM_PATH}`, ...serverCommand("relay", input)]);
  return `restrict,command="${command}" ${input.jobKey.trim()}`;
}

const member: CallResource<MemberInput, null> = {
  async create(input) {
    const { ssh, names, fleetKeys } = input;
    await waitForVm(ssh);
    await new SshLink(resolveSsh(ssh)).exec(["sh", "-c", ADD_LINE, "sh", authorizedLine(input)]);
    const ports = { fleetListen: "127.0.0.1", fleetPort: FLEET_PORT };
    await configureVm(ssh, { devices: names.length, names, fleetKeys, ...ports });
    return null;
  },

  async delete(input) {
    const { ssh, drainTimeoutMs } = input;
    const words = [
      ...[
        "env",
        `DROIDKILN_FLEET_KEYS_FILE=${vmPaths.fleetKeys}`,
        ...serverCommand("drain", input),
      ],
      ...["--timeout", `${Math.ceil(drainTimeoutMs / 1000)}s`],
    ];
    const { exec } = rootShell(resolveSsh(ssh), { patienceMs: SPARE_MS });
    // A VM that is dead must still be replaced.
    await exec(words, { timeoutMs: drainTimeoutMs + SPARE_MS, onLine: console.log }).catch(
      (error: unknown) => console.log(`Not drained: ${messageOf(error)}`),
    );
  },
};

export const resources: Record<string, CallResource> = { member };
