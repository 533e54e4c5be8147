import type { InputEvent } from "../system/input.ts";
import { keyCodes } from "../system/keys.ts";
import { shortName } from "../system/screens.ts";
import type { System } from "../system/system.ts";
import { type Command, Exit, notImitated } from "./call.ts";
import { dumpNotifications } from "./notification.ts";
import { dumpPackage } from "./permissions.ts";

type Dump = (system: System, ...options: string[]) => string[];

const windowOf = ({ screens }: System) =>
  screens.focus ? `Window{50f2217 u0 ${screens.focus}}` : "null";
const recordOf = ({ screens: { top, tasks } }: System) =>
  top ? `ActivityRecord{d8d4103 u0 ${shortName(top)} t${tasks.length + 1}}` : "null";
const focusLines = (system: System) => [
  `  mCurrentFocus=${windowOf(system)}`,
  `  mFocusedApp=${recordOf(system)}`,
];

/** Android 10 moved the focus from the section on windows to that on displays. */
const window: Dump = (system, section) => {
  const { screens, api, machine } = system;
  const current = `${screens.size.width}x${screens.size.height}`;
  const physical = `${machine.display.width}x${machine.display.height}`;
  const sections: Record<string, string[]> = {
    policy: [
      "WINDOW MANAGER POLICY STATE (dumpsys window policy)",
      "    KeyguardServiceDelegate",
      `      showing=${screens.keyguard}`,
    ],
    displays: [
      "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)",
      "  Display: mDisplayId=0",
      `    init=${physical} ${screens.physicalDensity}dpi cur=${current} app=${current}`,
      ...(api >= 29 ? focusLines(system) : []),
      ...(api >= 30
        ? ["  DisplayRotation", `    mRotation=${screens.rotation} mDeferredRotationPauseCount=0`]
        : []),
    ],
    windows: [
      "WINDOW MANAGER WINDOWS (dumpsys window windows)",
      ...(screens.focus ? [`  Window #0 ${windowOf(system)}:`, "    mHasSurface=true"] : []),
      "",
      ...(api >= 29 ? ["  mTopFocusedDisplayId=0"] : focusLines(system)),
      "  mSystemBooted=true mDisplayEnabled=true",
      `  mRotation=${screens.rotation}`,
    ],
  };
  if (section === undefined || section === "-a") return Object.values(sections).flat();
  return (
    sections[section] ?? [`Bad window command, or no windows match: ${section}`, "Use -h for help."]
  );
};

/** An event's details show only on debuggable builds, and on a patched Android 9 not at all. */
function describeEvent(event: InputEvent, { api, debuggable }: System): string {
  const kind = "key" in event ? "KeyEvent" : "MotionEvent";
  const age = `age=${(Date.now() - event.time).toFixed(api >= 30 ? 0 : 1)}ms`;
  if (api < 30 || !debuggable) return `    ${kind}, ${age}`;
  const detail =
    "key" in event
      ? `source=KEYBOARD, displayId=-1, action=${event.action}, flags=0x00000000, keyCode=${event.key}(${keyCodes.get(event.key) ?? event.key}), scanCode=0, metaState=0x00000000, repeatCount=0`
      : `source=TOUCHSCREEN, displayId=0, action=${event.action}, flags=0x00000000, pointers=[0: (${event.x.toFixed(1)}, ${event.y.toFixed(1)})]`;
  return `    ${kind}(deviceId=${event.device}, eventTime=${event.time}000000, ${detail}), policyFlags=0x6b000000, ${age}`;
}

const input: Dump = (system) => {
  const { recent } = system.input;
  return [
    "INPUT MANAGER (dumpsys input)\n",
    "Input Dispatcher State:",
    "  DispatchEnabled: true",
    "  DispatchFrozen: false",
    `  RecentQueue: ${recent.length > 0 ? `length=${recent.length}` : "<empty>"}`,
    ...recent.map((event) => describeEvent(event, system)),
    "  PendingEvent: <none>",
    "  InboundQueue: <empty>",
  ];
};

const power: Dump = ({ screens: { awake }, settings }) => {
  const stayOn = Number(settings.get("global", "stay_on_while_plugged_in"));
  return [
    "POWER MANAGER (dumpsys power)\n",
    "Power Manager State:",
    `  mWakefulness=${awake ? "Awake" : "Asleep"}`,
    "  mIsPowered=true",
    `  mStayOn=${Boolean(stayOn & 1)}`,
    `  mScreenOffTimeoutSetting=${settings.get("system", "screen_off_timeout")}`,
    `  mStayOnWhilePluggedInSetting=${stayOn}`,
    `\nDisplay Power: state=${awake ? "ON" : "OFF"}`,
  ];
};

const activity: Dump = (system, section = "activities") => {
  if (section === "processes") {
    const runs = [...system.automation.runs].map(
      ({ component }, index) =>
        `    Instrumentation #${index}: ActiveInstrumentation{6f0c2d1 {${component}} 1 procs}`,
    );
    const title = "ACTIVITY MANAGER RUNNING PROCESSES (dumpsys activity processes)";
    return [title, ...(runs.length > 0 ? ["  Active instrumentation:", ...runs] : [])];
  }
  if (section !== "activities") throw notImitated(`dumpsys activity ${section}`);
  const record = recordOf(system);
  const resumed = [
    `      * Hist #0: ${record}`,
    system.api >= 33 ? `      topResumedActivity=${record}` : `    mResumedActivity: ${record}`,
    `\n  ResumedActivity: ${record}`,
  ];
  return [
    "ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)",
    "Display #0 (activities from top to bottom):",
    ...(system.screens.top ? resumed : []),
    ...(system.api >= 31 ? focusLines(system) : []),
  ];
};

/** StorageManagerService, and VolumeInfo.dump. */
const mount: Dump = ({ api }) => [
  "Volumes:",
  `  VolumeInfo{emulated${api >= 30 ? ";0" : ""}}:`,
  "    type=EMULATED diskId=null partGuid=null mountFlags=PRIMARY|VISIBLE mountUserId=0 state=MOUNTED ",
];

const dumps: Record<string, Dump> = {
  activity,
  input,
  mount,
  notification: dumpNotifications,
  package: dumpPackage,
  power,
  window,
};

/** frameworks/native/cmds/dumpsys, for which a missing service is no failure. */
export const dumpsys: Command = ({ args, print }, system) => {
  args.options([], ["-t", "-T"], () => new Exit(255, "usage: dumpsys"));
  const [name, ...options] = args.rest;
  if (name && !system.services.has(name)) throw new Exit(0, `Can't find service: ${name}`);
  const dump = dumps[name ?? ""];
  if (!dump) throw notImitated(`dumpsys ${name ?? "of every service"}`);
  print(...dump(system, ...options));
};
