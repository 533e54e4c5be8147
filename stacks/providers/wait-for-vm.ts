import pRetry from "p-retry";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { SshLink } from "../targets/ssh-link.ts";
import { resolveSsh, type SshArgs } from "../targets/ssh-settings.ts";

/** A bare-metal instance takes a quarter of an hour to start. */
const START_TIMEOUT_MS = 20 * 60_000;

/** Until cloud-init has finished, it may hold apt's lock, and the disk may not have grown. */
const AWAIT_CLOUD_INIT = "! command -v cloud-init || sudo -n cloud-init status --wait || true";

/** At first a VM may also lack its user, or show a host key of its own. */
const isTooEarly = (error: unknown): boolean => codeOf(error) === "SSH_FAILED";

export async function waitForVm(ssh: SshArgs): Promise<void> {
  const link = new SshLink(resolveSsh(ssh));
  await pRetry(() => link.exec(["sh", "-c", AWAIT_CLOUD_INIT], { timeoutMs: START_TIMEOUT_MS }), {
    ...{ retries: Infinity, minTimeout: 200, maxTimeout: 2000, maxRetryTime: START_TIMEOUT_MS },
    shouldRetry: ({ error }) => isTooEarly(error),
  }).catch((error: unknown) => {
    if (!isTooEarly(error)) throw error;
    throw new DroidkilnError(
      "VM_START_TIMEOUT",
      `The new VM never took a command. ${messageOf(error)}`,
      "This machine must reach its SSH port, and the base must be a Debian 13 cloud image.",
    );
  });
}
