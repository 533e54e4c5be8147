import type { DeviceRecord } from "../../schemas/generated/device.ts";
import type { Image } from "../provision/images.ts";

export interface Device extends DeviceRecord {
  /** Private, and the driver's to fill. It goes when the device does. */
  folder: string;
}

export interface ServeSettings {
  bootTimeoutMs?: number;
  /** Never uses the image's warm state. */
  cold?: boolean;
}

/** The flags that a server gets however it is run. */
export function serveFlags(
  { name, denied = [] }: Device,
  { bootTimeoutMs, cold }: ServeSettings,
): string[] {
  return [
    ...["--name", name],
    ...denied.flatMap((permission) => ["--deny", permission]),
    ...(cold ? ["--cold"] : []),
    ...(bootTimeoutMs === undefined ? [] : ["--boot-timeout", `${bootTimeoutMs / 1000}s`]),
  ];
}

/** What runs a device's server: a process for a bundle, a container for an OCI image. */
export interface DeviceDriver {
  /**
   * Starts the server on the device's address and port, with the data that a persistent device has
   * kept. Returns once `token` works; the boot goes on. Throws PORT_IN_USE if the port is taken.
   */
  launch(device: Device, image: Image, options: ServeSettings): Promise<void>;

  isAlive(device: Device): Promise<boolean>;

  token(device: Device): Promise<string>;

  /** The space that it takes beyond its image, if that can be told. */
  diskBytes(device: Device): Promise<number | undefined>;

  /** Ends the server, if it lives, and keeps its data and logs. Returns whether Android stopped cleanly. */
  stop(device: Device): Promise<boolean>;

  /** Copies the server's log and its evidence of a failure into `folder`, which exists. */
  saveLogs(device: Device, folder: string): Promise<void>;

  /** Removes whatever a stopped device has outside its folder. */
  discard?(device: Device): Promise<void>;
}
