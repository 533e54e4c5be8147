import * as pulumi from "@pulumi/pulumi";
import type { DeviceImage } from "../components/device-image.ts";
import type { FleetPlan } from "./placement.ts";

/** Not `instanceof`: each entry point has its own copy of the class. */
export const isDeviceImage = (image: FleetPlan["image"]): image is DeviceImage =>
  pulumi.ComponentResource.isInstance(image);
