import type * as pulumi from "@pulumi/pulumi";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import { DeviceImage } from "./components/device-image.ts";

export interface ImageOutputs {
  imageId: pulumi.Output<string>;
  location: pulumi.Output<string>;
  pushed?: pulumi.Output<string>;
}

/** The program that both plain `pulumi up` and `droidkiln build` run. */
export function imageProgram(args: DeviceImageArgs): ImageOutputs {
  const { imageId, location, pushed } = new DeviceImage("image", args);
  return { imageId, location, pushed };
}
