import type { Output } from "../../schemas/generated/actions.ts";
import type { CallOptions, Device } from "./device.ts";

/** What the client that a build writes says of its image. */
export interface ImageFacts {
  readonly id: string;
  readonly packages: readonly string[];
  readonly screen: { readonly width: number; readonly height: number; readonly density: number };
}

/** A package that `install` has put on the device since. */
export type Installed = string & { readonly installed: true };

/** A device whose apps and screen are types. */
export type DeviceOf<Image extends ImageFacts> = {
  readonly image: Image;
  install(
    args: Parameters<Device["install"]>[0],
    options?: CallOptions,
  ): Promise<Omit<Output["install"], "package"> & { package: Installed }>;
} & Device<Image["packages"][number] | Installed>;

/** Keeps whatever else the device has, such as a lease's methods. */
export function withImage<Image extends ImageFacts, D extends Device>(
  device: D,
  image: Image,
): DeviceOf<Image> & Omit<D, keyof Device> {
  return Object.assign(device, { image }) as unknown as DeviceOf<Image> & Omit<D, keyof Device>;
}
