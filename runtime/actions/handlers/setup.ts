import { DroidkilnError } from "../../../schemas/errors.ts";
import { treeServerApks } from "../../../schemas/tree-server.ts";
import type { Handler } from "../context.ts";
import {
  installTreeServer,
  OLDEST_API,
  readConsent,
  recordConsent,
  removeTreeServer,
} from "../tree/installation.ts";

function setupFailed(message: string, hint: string): Error {
  return new DroidkilnError("SETUP_FAILED", message, hint);
}

function apksOnThisHost(): string[] {
  try {
    return treeServerApks();
  } catch {
    throw setupFailed(
      "The tree server's APKs are not on the device's host.",
      "Reset the device to get it back, or run `droidkiln setup` over adb.",
    );
  }
}

export const setup: Handler<"setup"> = async ({ remove }, { session }) => {
  const { guest, server } = session();
  const installer = await readConsent(guest);
  if (remove) {
    if (!installer) return { text: "The tree server was not set up here." };
    await server.stop();
    await removeTreeServer(guest);
    return { text: "Removed the tree server." };
  }
  if ((await session().api()) < OLDEST_API)
    throw setupFailed(
      "The tree server needs Android 8 or newer.",
      "Observing works without it, only more slowly.",
    );
  if (installer === "dormant") await recordConsent(guest, "setup");
  if (!installer || !(await server.answers())) {
    await installTreeServer(guest, apksOnThisHost(), installer === "image" ? installer : "setup");
    await server.stop();
  }
  if (!(await server.ready()))
    throw setupFailed(
      `The tree server did not start: ${server.failure ?? ""}`,
      "logcat may say more.",
    );
  const warning =
    " Any app on the device, and anything on its network, can use it to drive the device. `droidkiln setup --remove` ends that.";
  return { text: `The tree server runs.${installer === "image" ? "" : warning}` };
};
