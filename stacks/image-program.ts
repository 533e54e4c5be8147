import type * as pulumi from "@pulumi/pulumi";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import { DeviceImage } from "./components/device-image.ts";

export interface ImageOutputs {
  imageId: pulumi.Output<string>;
  location: pulumi.Output<string>;
  pushed?: pulumi.Output<string>;
}

/** Pulumi formats a stack trace for each of its promises, through source maps. We show none. */
function skipStackTraces(): void {
  if (process.env.DROIDKILN_DEBUG) return;
  Object.assign(Error, { stackTraceLimit: 0, prepareStackTrace: undefined });
}

/** The program that both plain `pulumi up` and `droidkiln build` run. */
export function imageProgram(args: DeviceImageArgs): { image: DeviceImage; outputs: ImageOutputs } {
  skipStackTraces();
  const image = new DeviceImage("image", args);
  const { imageId, location, pushed } = image;
  return { image, outputs: { imageId, location, pushed } };
}
