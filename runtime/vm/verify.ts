import { existsSync } from "node:fs";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { VM_TARGET, vmPaths } from "../../schemas/vm.ts";
import { namesIn, readIfPresent } from "../host/files.ts";
import { readManifest } from "../provision/images.ts";
import { isComplete } from "../provision/store/contents.ts";
import { fetchStatus } from "../server/client.ts";
import { plainUrlOf } from "./https.ts";
import { readIdentity } from "./identity.ts";
import { hostPaths } from "./layout.ts";
import { awaitDevices } from "./readiness.ts";
import { deviceNumbers, readSettings, tokenOf } from "./settings.ts";
import { systemctl } from "./systemctl.ts";

function fail(cause: string): never {
  const hint = "Build again with --keep-builder, and look at the machine.";
  throw new DroidkilnError("VERIFICATION_FAILED", `A fresh VM of the image ${cause}.`, hint);
}

async function requireOwnIdentity(): Promise<void> {
  const captured = await readIfPresent<{ identity: Record<string, string> }>(hostPaths.captured);
  if (!captured || existsSync(hostPaths.throwaway)) fail("was not prepared for its capture");
  for (const [file, hash] of Object.entries(await readIdentity()))
    if (captured.identity[file] === hash) fail(`has the builder's ${file}`);
  const leftovers = (await namesIn(vmPaths.home)).filter((name) => name !== "images");
  if (leftovers.length > 0) fail(`still has ${leftovers.join(", ")} in ${vmPaths.home}`);
}

/** The builder has checked Android on this disk. This checks the machine around it, and starts nothing. */
export async function verifyFreshVm(timeoutMs?: number): Promise<Manifest> {
  await requireOwnIdentity();
  if (!(await isComplete(vmPaths.image))) fail(`lacks a file of ${vmPaths.image}`);
  await systemctl("is-enabled", VM_TARGET).catch(() => fail(`does not start ${VM_TARGET}`));
  await awaitDevices(timeoutMs);
  const [manifest, settings] = [readManifest(vmPaths.image), await readSettings()];
  for (const device of deviceNumbers(settings)) {
    const endpoint = { url: plainUrlOf(settings, device), token: await tokenOf(device) };
    const { state, image } = await fetchStatus(endpoint);
    if (state !== "ready" || image !== manifest.id) fail(`serves ${image}, which is ${state}`);
  }
  return manifest;
}
