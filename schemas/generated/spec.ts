// Generated from spec.schema.json by scripts/generate.ts.

export type Sha256 = string;
/**
 * The path or URL of an APK, or a folder that holds one app's splits.
 */
export type App =
  | string
  | {
      path?: string;
      url?: Url;
      sha256?: Sha256;
      /**
       * Paths or URLs of the base APK and its splits.
       *
       * @minItems 1
       * @maxItems 100
       */
      splits?: string[];
      /**
       * Grant all runtime permissions. Default: false.
       */
      grant?: boolean;
    };
export type Url = string;
/**
 * Added to the engine's command line, one word to an entry.
 *
 * @maxItems 200
 */
export type Flags = (string | number)[];

/**
 * What an Android device is. Paths are relative to the file that names them.
 */
export interface Spec {
  /**
   * For editors.
   */
  $schema?: string;
  /**
   * The spec format. Default: 1.
   */
  version?: 1;
  /**
   * A base spec. Maps are merged, lists are added to, and `null` removes a key.
   */
  extends?: string;
  /**
   * The image's name.
   */
  name?: string;
  /**
   * A system of the catalogue, an SDK package path (`@REVISION` pins it), or your own ISO.
   */
  system?:
    | string
    | {
        /**
         * The path or URL of an Android-x86 or BlissOS ISO.
         */
        iso: string;
        sha256?: Sha256;
      };
  /**
   * A device profile, or a screen. The default depends on the system.
   */
  device?:
    | string
    | {
        /**
         * Pixels.
         */
        width: number;
        /**
         * Pixels.
         */
        height: number;
        /**
         * Dots per inch.
         */
        density: number;
      };
  /**
   * The guest's RAM. The default depends on the system.
   */
  memory?: string;
  /**
   * The guest's CPUs. Default: 2.
   */
  cores?: number;
  /**
   * The size of /data. Only what is used takes space. Default: 6G.
   */
  disk?: string;
  /**
   * `none` makes a headless image, with no viewer. Default: viewer.
   */
  display?: "viewer" | "none";
  /**
   * `false` makes an image without warm state, which is smaller and always boots. Default: true.
   */
  warm?: boolean;
  /**
   * A language tag.
   */
  locale?: string;
  /**
   * An IANA time zone.
   */
  timezone?: string;
  /**
   * Installed in order.
   *
   * @maxItems 200
   */
  apps?: App[];
  /**
   * Copied to the device after the apps are installed.
   *
   * @maxItems 1000
   */
  files?: FileCopy[];
  /**
   * Android settings, as for `settings put`. `true` and `false` are stored as 1 and 0.
   */
  settings?: {
    global?: KeyValues;
    secure?: KeyValues;
    system?: KeyValues;
  };
  /**
   * Lines for `adb shell`, run last, as root where the system allows it. One that fails ends the build.
   *
   * @maxItems 1000
   */
  run?: string[];
  /**
   * More SDK packages, each PATH or PATH@REVISION. Emulator only.
   *
   * @maxItems 50
   */
  packages?: string[];
  /**
   * `off` cuts the guest off from every network.
   */
  network?:
    | string
    | {
        /**
         * An HTTP proxy for the guest, as HOST:PORT or a URL.
         */
        proxy?: string;
        /**
         * Paths of CA certificates that every app will trust.
         *
         * @maxItems 50
         */
        certificates?: string[];
      };
  /**
   * The path or URL of your houdini9_y.sfs, which lets Android-x86 9 run 32-bit ARM apps.
   */
  armBridge?: string;
  /**
   * Raw settings for the QEMU engine.
   */
  qemu?: {
    flags?: Flags;
    /**
     * More kernel arguments, one to an entry.
     *
     * @maxItems 30
     */
    kernel?: string[];
  };
  /**
   * Raw settings for Google's emulator.
   */
  emulator?: {
    /**
     * Pins the emulator, as in 37.1.11.
     */
    version?: string | number;
    /**
     * Default: stable.
     */
    channel?: "stable" | "beta" | "dev" | "canary";
    flags?: Flags;
    config?: KeyValues;
  };
}
export interface FileCopy {
  /**
   * A file, a folder or a URL.
   */
  from: string;
  /**
   * A path under /sdcard or /data. With a final slash, the file keeps its name.
   */
  to: string;
  sha256?: Sha256;
  /**
   * Octal. Default: 644.
   */
  mode?: string | number;
}
export interface KeyValues {
  [k: string]: string | number | boolean;
}
