export interface SystemImage {
  api: number;
  /** Also the name of its folder under sys-img/. */
  tag: string;
  title: string;
  product: string;
  minEmulator: string;
  properties?: Record<string, string | number>;
}

/** The builds that each tools manifest offers. The second is the first as it once was. */
export const emulators = {
  "repository2-3.xml": [
    { version: "37.2.3", build: 15982021, channel: 2 },
    { version: "37.1.11", build: 15917651, channel: 0 },
  ],
  "repository2-3.older.xml": [{ version: "35.6.3", build: 13250000, channel: 0 }],
};

const googleApis = { tag: "google_apis", title: "Google APIs", product: "sdk_gphone64_x86_64" };

export const systemImages: SystemImage[] = [
  { ...googleApis, api: 35, minEmulator: "33.1.24" },
  { ...googleApis, api: 30, minEmulator: "30.8.0" },
  {
    ...{
      ...googleApis,
      api: 35,
      tag: "google_apis_playstore",
      title: "Google Play",
      minEmulator: "33.1.24",
    },
    properties: { "ro.build.type": "user", "ro.debuggable": 0 },
  },
  {
    ...{
      api: 35,
      tag: "aosp_atd",
      title: "AOSP ATD",
      product: "sdk_slim_x86_64",
      minEmulator: "30.9.2",
    },
    // Some images let any adb client in, whatever key they were given. This is the one here.
    properties: { "debug.hwui.drawing_enabled": 0, "ro.adb.secure": 0 },
  },
  {
    ...{
      api: 36,
      tag: "android-tv",
      title: "Android TV",
      product: "sdk_atv64_x86_64",
      minEmulator: "35.2.10",
    },
    properties: { "ro.build.characteristics": "emulator,tv" },
  },
];
