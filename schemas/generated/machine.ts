// Generated from machine.schema.json by scripts/generate.ts.

export type EngineName = "qemu" | "emulator";

/**
 * A spec's hardware and system with every default filled in. Stored as machine.json beside the disks.
 */
export interface Machine {
  version: 1;
  engine: EngineName;
  system: SystemTraits;
  screen: Screen;
  memoryMib: number;
  cores: number;
  diskMib: number;
  /**
   * The guest can reach no network.
   */
  offline: boolean;
  /**
   * Its images carry no warm state.
   */
  warm?: false;
  /**
   * An HTTP proxy for the guest, as HOST:PORT.
   */
  proxy?: string;
  /**
   * Added to the engine's command line.
   */
  flags: string[];
  /**
   * QEMU only.
   */
  kernelArguments: string[];
  /**
   * Emulator only: raw config.ini keys.
   */
  config: {
    [k: string]: string;
  };
}
export interface SystemTraits {
  /**
   * A catalogue name, an SDK package path, or `iso`.
   */
  id: string;
  /**
   * Unknown for a user's own ISO.
   */
  api?: number;
  /**
   * `adb root` works.
   */
  root: boolean;
  /**
   * A home screen appears after boot.
   */
  launcher: boolean;
  touch: boolean;
  /**
   * Apps draw without `debug.hwui.drawing_enabled=1`.
   */
  drawing: boolean;
}
export interface Screen {
  width: number;
  height: number;
  density: number;
}
