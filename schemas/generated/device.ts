// Generated from device.schema.json by scripts/generate.ts.

/**
 * A device that `droidkiln start` made. Stored as devices/NAME/device.json in the home.
 */
export interface DeviceRecord {
  version: 1;
  name: string;
  /**
   * The image's target, which chooses the driver.
   */
  target: string;
  /**
   * The image's id.
   */
  image: string;
  persistent: boolean;
  /**
   * The permissions that it has switched off.
   */
  denied?: string[];
  /**
   * Where its server listens.
   */
  address: string;
  port: number;
  startedAt: string;
}
