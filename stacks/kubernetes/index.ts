export { KubernetesPlacement } from "./placement.ts";
export type { KubernetesArgs } from "./settings.ts";
