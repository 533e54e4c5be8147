// What a stack asks of the process that drives its builder, and what it hears back.
import type { Backend } from "../../schemas/backend.ts";
import type { DeviceImageArgs } from "../components/device-image-args.ts";
import type { MachineNeeds, ProviderSettings } from "./provider.ts";

export type StackConfig = Record<string, { value: string; secret: boolean }>;

export interface WantedImage {
  /** The name at the provider. */
  name: string;
  /** Its reference, if it is there already. */
  found?: string;
}

export interface BuildJob {
  version: 1;
  /** Names the asking component, and is the same on every machine. */
  owner: string;
  backend: Backend;
  organization: string;
  /** `ORGANIZATION/PROJECT/STACK` */
  outerStack: string;
  /** Where relative paths start. */
  root: string;
  /** DROIDKILN_HOME, as an absolute path. */
  home: string;
  provider: string;
  settings: ProviderSettings;
  config: StackConfig;
  needs: MachineNeeds;
  image: WantedImage & { id: string; family: string };
  firstBoot: WantedImage;
  keepBuilder: boolean;
  deadlineMs: number;
  args: DeviceImageArgs;
}

/** The last line of its output, as JSON. */
export interface BuildResult {
  image: string;
  firstBoot?: string;
  /** How to reach the VM that was kept. */
  kept?: string;
}
