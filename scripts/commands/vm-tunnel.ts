import { openLocalPort } from "../../runtime/devices/local-port.ts";
import type { Endpoint } from "../../runtime/server/client.ts";
import { DEFAULT_ADDRESS, localUrl } from "../../runtime/server/protocol.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { SshLink } from "../../stacks/targets/ssh-link.ts";
import { resolveSsh, type SshArgs } from "../../stacks/targets/ssh-settings.ts";
import { listVmDevices } from "../../stacks/targets/vm-control.ts";
import { say } from "../cli/outcome.ts";

/** Gives a VM's device a port on this machine, for as long as this process lives. */
export async function tunnelToVm(ssh: SshArgs, number = "1", port?: number): Promise<Endpoint> {
  const devices = await listVmDevices(ssh);
  const device = devices.find((candidate) => String(candidate.number) === number);
  if (!device) {
    const hint = `Give a number from 1 to ${devices.length}.`;
    throw new DroidkilnError("DEVICE_NOT_FOUND", `${ssh.host} has no device "${number}".`, hint);
  }
  // A browser's requests come in bursts, and each would otherwise wait for a new login.
  const link = new SshLink(resolveSsh(ssh), { lingerMs: 5000 });
  await link.exec(["true"]);
  const local = await openLocalPort({
    port: port ?? device.port,
    orNext: port === undefined,
    // The server asks for its token or a session, as it does of anyone on the VM.
    guard: () => Promise.resolve(undefined),
    open: () => link.forward(device.address, device.port),
    report: say,
  });
  return { url: localUrl(DEFAULT_ADDRESS, local), token: device.token };
}
