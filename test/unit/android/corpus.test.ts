// Output of real devices. Each file has its expectation here, and a new file fails until it has one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseDevices } from "../../../runtime/android/adb-server.ts";
import { installFailure } from "../../../runtime/android/apps.ts";
import * as dumps from "../../../runtime/android/dumps.ts";
import { parseGeometry } from "../../../runtime/android/geometry.ts";
import { parseLogLine } from "../../../runtime/android/log-lines.ts";
import { packagePath } from "../../../schemas/package-root.ts";

const corpus = packagePath("../shared/corpus/device/text");
type Case = [read: (text: string) => unknown, expected: unknown];

const installed = (code: string, advice: string): Case => [
  (text) => ({ ...installFailure("com.a", text) }),
  expect.objectContaining({
    code: `INSTALL_FAILED_${code}`,
    hint: expect.stringContaining(advice),
  }),
];
const front = (name: string, activity: string, size?: object): Case => [
  (text) => [dumps.resumedActivity(text), parseGeometry(text)],
  [{ package: name, activity }, size && { ...size, rotation: 0, isNative: true }],
];
const display = "  Display: mDisplayId=0\n    init=4x8 160dpi cur=4x8\n";
const windows = (rotation: number, focus?: string): Case => [
  (text) => [parseGeometry(display + text)?.rotation, dumps.focusedWindow(text)],
  [rotation, focus],
];
const properties = (release: string, model: string): Case => [
  (text) => {
    const all = dumps.parseProperties(text);
    return [
      all.get("ro.build.version.release"),
      all.get("ro.product.model"),
      all.size - text.match(/^\[/gm).length,
    ];
  },
  [release, model, 0],
];
const log = (first: object): Case => [
  (text) => {
    const lines = text.split("\n").filter((line) => line && !line.startsWith("-----"));
    return [parseLogLine(lines[0]), lines.filter((line) => !parseLogLine(line))];
  },
  [expect.objectContaining(first), []],
];
const permission = (name: string) => `android.permission.${name}`;
const [notify, read, write] = [
  "POST_NOTIFICATIONS",
  "READ_EXTERNAL_STORAGE",
  "WRITE_EXTERNAL_STORAGE",
].map(permission);

const cases: Record<string, Case> = {
  "adb-devices-l": [
    parseDevices,
    [5554, 5556].map((port) => ({
      serial: `emulator-${port}`,
      state: "device",
      model: "sdk_gphone64_arm64",
    })),
  ],
  "am-start-no-class": [
    dumps.intentFailure,
    expect.stringMatching(/^Activity class .* does not exist/),
  ],
  "am-start-unresolved": [dumps.intentFailure, expect.stringContaining("unable to resolve")],
  "am-start-ok-legacy": [dumps.intentFailure, undefined],
  "am-start-timeout-api36": [dumps.intentFailure, undefined],
  "dumpsys-activity-activities-api28": front(
    "com.beantechs.vehiclecenter",
    "com.beantechs.vehiclecenter.activity.MainActivity",
  ),
  "dumpsys-activity-activities-recent": front(
    "com.google.android.apps.nexuslauncher",
    "com.google.android.apps.nexuslauncher.NexusLauncherActivity",
    { width: 1080, height: 2424 },
  ),
  "dumpsys-activity-activities-samsung": front(
    "com.sec.android.app.launcher",
    "com.sec.android.app.launcher.activities.LauncherActivity",
    { width: 1080, height: 2340 },
  ),
  "dumpsys-notification-noredact": [
    dumps.parseNotifications,
    [
      { package: "android", title: "USB file transfer turned on", text: "Tap for more options." },
      {
        package: "android",
        title: "USB debugging connected",
        text: "Tap to turn off USB debugging",
      },
    ],
  ],
  "dumpsys-notification-redacted": [
    dumps.parseNotifications,
    Array(3).fill({ package: "android" }),
  ],
  "dumpsys-package-api33plus": [dumps.runtimePermissions, { granted: [notify, read], denied: [] }],
  "dumpsys-package-rn-app": [
    dumps.runtimePermissions,
    { granted: [], denied: [notify, read, write] },
  ],
  "dumpsys-window-popup": windows(0),
  "dumpsys-window-windows-api28": windows(3, "com.android.settings/com.android.settings.Settings"),
  ...Object.fromEntries(
    [29, 30, 31, 32, 33, 34, 35, 36].map((api) => [`dumpsys-window-windows-api${api}`, windows(0)]),
  ),
  "getprop-api28": properties("9", "msmnile_gvmq for arm64"),
  "getprop-api33": properties("13", "motorola edge 20"),
  "install-deprecated-sdk-api34": installed("DEPRECATED_SDK_VERSION", "targetSdk"),
  "install-downgrade": installed("VERSION_DOWNGRADE", "downgrade"),
  "install-multiple-failure": installed("NO_MATCHING_ABIS", "universal"),
  "install-no-matching-abis-api28": installed("NO_MATCHING_ABIS", "universal"),
  "install-no-matching-abis-api33": installed("NO_MATCHING_ABIS", "universal"),
  "install-older-sdk-api28": installed("OLDER_SDK", "newer Android"),
  "install-success": [(text) => installFailure("com.a", text), undefined],
  "logcat-emulator": log({ pid: "1086", level: "D", tag: "SatelliteController" }),
  "logcat-threadtime-reactnative": log({ pid: "20790", level: "I", tag: "ReactNativeJS" }),
  "logcat-time": log({ pid: "919", level: "D", tag: "StatusBarIconController" }),
  "pm-list-packages-api28": [
    (text) => [
      dumps.parsePackages(text)[1],
      dumps.parsePackages(text).length - text.trim().split("\n").length,
    ],
    ["com.beantechs.inputservice", 0],
  ],
  "wm-size-override": [
    (text) => dumps.effectiveScreen(text, "Physical density: 420"),
    { width: 720, height: 1600, density: 420 },
  ],
};

describe.skipIf(!existsSync(corpus))("output of real devices, where it is at hand", () => {
  it.each(existsSync(corpus) ? readdirSync(corpus) : [])("%s", (file) => {
    const [parse, expected] = cases[file.replace(".txt", "")];
    expect(parse(readFileSync(join(corpus, file), "utf8"))).toEqual(expected);
  });
});
