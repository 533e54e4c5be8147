// What the program tells its two commands.
import type { PodTemplate } from "./objects.ts";

export const ROLLOUT_BUNDLE = "kubernetes-rollout.js";
export const DEVICE_CONTAINER = "device";

/** The provider's settings that choose a cluster. */
export const ACCESS_KEYS = ["kubeconfig", "context", "cluster", "renderYamlToDirectory"] as const;
export type Access = Partial<Record<(typeof ACCESS_KEYS)[number], string>>;

export interface FleetRequest {
  access: Access;
  namespace: string;
  /** The StatefulSet's. */
  name: string;
}

export interface CheckRequest extends FleetRequest {
  count: number;
  template: PodTemplate;
}

export interface FollowRequest extends FleetRequest {
  /** Differs after each change of the StatefulSet, so that the command runs again. */
  change: string;
  /** For one more device to start. Each may first have to finish a lease. */
  timeoutMs: number;
  scheduleTimeoutMs: number;
}
