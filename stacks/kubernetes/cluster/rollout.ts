// Kubernetes never calls a rollout failed, and Pulumi's provider would only wait for its timeout.
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import type { Kubectl } from "./kubectl.ts";
import type { FollowRequest } from "./requests.ts";
import { Survey, type Progress } from "./survey.ts";

const LOOK_EVERY_MS = 3000;
/** An API server may be restarting. */
const SILENCE_MS = 120_000;

function unreachable(error: unknown): Progress {
  if (!(error instanceof DroidkilnError)) throw error;
  const troubles = [{ key: "unreachable", error, patienceMs: SILENCE_MS }];
  return { isDone: false, summary: error.message, troubles };
}

export async function followRollout(
  kubectl: Kubectl,
  request: FollowRequest,
  report: (line: string) => void,
): Promise<void> {
  const survey = new Survey(kubectl, request);
  let best = { started: 0, at: performance.now() };
  let since = new Map<string, number>();
  for (let told = ""; ; await sleep(LOOK_EVERY_MS)) {
    const { isDone, started = 0, summary, troubles } = await survey.look().catch(unreachable);
    if (summary !== told) report((told = summary));
    if (isDone) return;
    const now = performance.now();
    since = new Map(troubles.map(({ key }) => [key, since.get(key) ?? now]));
    const lasting = troubles.find(
      ({ key, patienceMs }) => now - (since.get(key) ?? now) >= patienceMs,
    );
    if (lasting) throw lasting.error;
    if (started > best.started) best = { started, at: now };
    if (now - best.at > request.timeoutMs)
      throw new DroidkilnError(
        "ROLLOUT_TIMEOUT",
        `The rollout has stood still for ${formatDuration(request.timeoutMs)}: ${summary}.`,
        `\`kubectl describe pods --namespace ${request.namespace} ${request.name}\` says why. \`pulumi up\` waits on.`,
      );
  }
}
