import { getInstanceGuestAttributes } from "@pulumi/gcp/compute/getInstanceGuestAttributes.js";
import type * as pulumi from "@pulumi/pulumi";
import pRetry from "p-retry";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { visibleError } from "../../visible-error.ts";

/** Compute Engine allows ten queries of an instance's attributes a minute. */
const PAUSE_MS = 7000;
const PATIENCE_MS = 5 * 60_000;

/** Google's Debian has no cloud-init to inject a key. Its guest agent makes one and publishes it. */
export async function readHostKey(link: string, options: pulumi.InvokeOptions): Promise<string> {
  // The provider's manual allows a link as the name, but its code puts the name into a URL as it is.
  const [, project, zone, name = link] =
    /projects\/([^/]+)\/zones\/([^/]+)\/instances\/([^/]+)$/.exec(link) ?? [];
  const ask = async (): Promise<string> => {
    const query = { project, zone, name, queryPath: "hostkeys/" };
    const answer: { queryValues?: { key: string; value: string }[] | null } =
      await getInstanceGuestAttributes(query, options);
    const found = answer.queryValues?.find(({ key }) => key === "ssh-ed25519");
    if (!found) throw new Error("it has published none");
    return `${found.key} ${found.value}`;
  };
  const patience = {
    retries: Infinity,
    factor: 1,
    minTimeout: PAUSE_MS,
    maxRetryTime: PATIENCE_MS,
  };
  return pRetry(ask, patience).catch((error: unknown) => {
    throw visibleError(
      new DroidkilnError(
        "HOST_KEY_UNAVAILABLE",
        `The SSH host key of ${link} could not be read: ${messageOf(error)}`,
        "It needs Google's guest agent, the permission compute.instances.getGuestAttributes, and no organization policy against guest attributes.",
      ),
    );
  });
}
