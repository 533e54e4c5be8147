// Runs fleet.mjs from the program, here or over SSH.
import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { DroidkilnError, messageOf, parseReport } from "../../schemas/errors.ts";
import { FLEET_BUNDLE, type HostLook, type HostRequest } from "../../schemas/fleet-host.ts";
import { RELAY_GREETING } from "../../schemas/fleet.ts";
import { lastLineOf } from "../../schemas/last-line.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { nameByContent, SERVER_BUNDLE } from "../targets/bundles.ts";
import { pipeToNode } from "../targets/inspect-remote.ts";
import { SshHost } from "../targets/ssh-host.ts";

const TIMEOUT_MS = 2 * 3600_000;

export const bundles = {
  fleet: packagePath("dist", FLEET_BUNDLE),
  server: SERVER_BUNDLE,
};

export function resultOf(output: string): unknown {
  const error = parseReport(output);
  if (error) throw error;
  return JSON.parse(lastLineOf(output) || "null");
}

export async function runHere(...args: string[]): Promise<unknown> {
  const run = promisify(execFile)(process.execPath, [bundles.fleet, ...args], {
    timeout: TIMEOUT_MS,
  });
  const { stdout } = await run.catch((error: unknown) => {
    throw parseReport((error as { stdout?: string }).stdout ?? "") ?? error;
  });
  return resultOf(stdout);
}

export function bundlesOn(home: string): typeof bundles {
  const pathOf = (file: string): string => `${home}/runtime/${nameByContent(file)}`;
  return { fleet: pathOf(bundles.fleet), server: pathOf(bundles.server) };
}

export class FleetSshHost extends SshHost {
  /** Leaves nothing on the host. */
  async lookFor(request: HostRequest): Promise<HostLook> {
    const output = await pipeToNode(this.exec, bundles.fleet, "look", JSON.stringify(request));
    return resultOf(output) as HostLook;
  }

  async sendBundles(home: string): Promise<void> {
    const { fleet, server } = bundlesOn(home);
    await Promise.all([this.putFile(bundles.fleet, fleet), this.putFile(bundles.server, server)]);
  }

  async sendImage(folder: string, archive: string): Promise<void> {
    const scratch = await mkdtemp(join(tmpdir(), "droidkiln-"));
    try {
      await runHere("pack", folder, join(scratch, "image.tar.zst"));
      await this.putFile(join(scratch, "image.tar.zst"), archive);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** Throws unless the key with which this host was made leads to the relay. */
  async requireRelay(): Promise<void> {
    const answer = await this.exec(["node", "--version"]).catch(messageOf);
    if (answer.includes(RELAY_GREETING)) return;
    throw new DroidkilnError(
      "FLEET_REFUSED",
      `Jobs cannot get in with the fleet's SSH key: ${answer.trim()}`,
      "If sshd reads another file than ~/.ssh/authorized_keys, give the host its `authorizedKeysFile`. With an `address`, jobs need no SSH.",
    );
  }
}
