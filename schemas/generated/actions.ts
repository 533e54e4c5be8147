// Generated from actions.yaml by scripts/generate.ts.

import type { Download, Upload } from "../actions/files.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Element {
  /** As in `@e3`. Every control has one. */
  ref?: string;
  role: string;
  /** What it says. A password is masked. */
  text?: string;
  /** Its description or hint, where that says more. */
  label?: string;
  /** Its resource id. */
  id?: string;
  states: string[];
  depth: number;
  bounds: {
    left: number;
    top: number;
    right: number;
    bottom: number;
  };
}

export interface Observation {
  /** The screen as a compact tree. */
  text: string;
  /** The package in the foreground. */
  app: string;
  /** Equal for screens that say the same. */
  hash: string;
  /** `text` leaves lines out, and says so. */
  cut: boolean;
  screen?: Size;
  elements?: Element[];
}

export interface Done {
  text: string;
}

export interface LogLines {
  /** Lines in logcat's threadtime format. */
  text: string;
  cut?: boolean;
}

export interface Acted {
  /** What happened, and what `report` asked for. */
  text: string;
  /** Whether the screen changed. Absent if not looked at. */
  changed?: boolean;
  hash?: string;
}

export interface Recorded {
  /** What was recorded, and where it is not as asked. */
  text: string;
  file: string;
  durationMs: number;
  width: number;
  height: number;
  sound: boolean;
}

export interface Restored {
  text: string;
  elapsedMs: number;
}

export type ActionName =
  | "observe"
  | "find"
  | "screenshot"
  | "currentApp"
  | "notifications"
  | "clipboard"
  | "status"
  | "logcat"
  | "tap"
  | "longPress"
  | "type"
  | "key"
  | "swipe"
  | "drag"
  | "scroll"
  | "scrollTo"
  | "home"
  | "back"
  | "recents"
  | "rotate"
  | "setResolution"
  | "openUrl"
  | "intent"
  | "batch"
  | "waitFor"
  | "waitForIdle"
  | "waitForChange"
  | "waitForPixels"
  | "remote"
  | "record"
  | "startRecording"
  | "stopRecording"
  | "safeArea"
  | "enableGrpc"
  | "install"
  | "uninstall"
  | "launch"
  | "stopApp"
  | "clearData"
  | "apps"
  | "permissions"
  | "push"
  | "pull"
  | "shell"
  | "tune"
  | "setTimezone"
  | "setup"
  | "checkpoint"
  | "rollback"
  | "reset"
  | "suspend"
  | "resume"
  | "resize";
export type StreamName = "followLogcat" | "frames";

/** As handlers see them: validated, with defaults, and uploads as paths. */
export interface Arguments {
  observe: {
    /** Also list the elements with their bounds. @default false */
    elements: boolean;
    /** Where the text is cut. @default 400 */
    maxLines: number;
    /** Only what changed since the last look. @default false */
    diff: boolean;
  };
  find: {
    /** Part of its text or label. */
    text?: string;
    /** Its resource id. */
    id?: string;
    /** Its role, as `observe` prints it. */
    role?: string;
  };
  screenshot: {
    /** The longest side in pixels. 0 keeps the screen's. @default 1280 */
    maxSize: number;
    /** @default "png" */
    format: "png" | "jpeg";
    /** Draw each control's ref on it. @default false */
    marks: boolean;
  };
  currentApp: Record<string, never>;
  notifications: Record<string, never>;
  clipboard: {
    /** The new content. */
    text?: string;
  };
  status: Record<string, never>;
  logcat: {
    /** Only this app's lines. */
    package?: string;
    /** Only this tag. */
    tag?: string;
    /** The lowest level. @default "info" */
    level: "verbose" | "debug" | "info" | "warn" | "error" | "fatal";
    /** Only lines with this text. */
    contains?: string;
    /** @default 100 */
    lines: number;
  };
  followLogcat: {
    /** Only this app's lines. */
    package?: string;
    /** Only this tag. */
    tag?: string;
    /** The lowest level. @default "info" */
    level: "verbose" | "debug" | "info" | "warn" | "error" | "fatal";
    /** Only lines with this text. */
    contains?: string;
  };
  tap: {
    /** A ref such as `@e3`, or the text on it. */
    target?: string;
    /** With `y`, in place of `target`: screen pixels. */
    x?: number;
    /** With `x`: screen pixels. */
    y?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  longPress: {
    /** A ref such as `@e3`, or the text on it. */
    target?: string;
    /** With `y`, in place of `target`: screen pixels. */
    x?: number;
    /** With `x`: screen pixels. */
    y?: number;
    /** How long it takes. @default 800 */
    durationMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  type: {
    text: string;
    /** The field's ref or text. Default: the one in focus. */
    target?: string;
    /** Replace what is there. @default false */
    clear: boolean;
    /** Press Enter afterwards. @default false */
    submit: boolean;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  key: {
    /** A name or an Android key code. */
    key: string | number;
    /** @default 1 */
    repeat: number;
    /** How long each press is held. */
    holdMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  swipe: {
    /** The way the finger moves. */
    direction?: "up" | "down" | "left" | "right";
    /** In screen pixels, from the top left corner as the screen is turned now. */
    from?: Point;
    /** In screen pixels, from the top left corner as the screen is turned now. */
    to?: Point;
    /** How long it takes. @default 200 */
    durationMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  drag: {
    /** A ref, a text or a point. */
    from: string | Point;
    /** A ref, a text or a point. */
    to: string | Point;
    /** How long it takes. @default 600 */
    durationMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  scroll: {
    /** @default "down" */
    direction: "up" | "down" | "left" | "right";
    /** What to scroll. Default: the largest thing that can. */
    target?: string;
    /** The share of its size. @default 0.7 */
    amount: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  scrollTo: {
    text: string;
    /** @default "down" */
    direction: "up" | "down" | "left" | "right";
    /** What to scroll. Default: the largest thing that can. */
    target?: string;
    /** @default 20 */
    maxScrolls: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  home: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  back: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  recents: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  rotate: {
    /** From its natural position. Default: a quarter turn further. */
    degrees?: 0 | 90 | 180 | 270;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  setResolution: {
    width?: number;
    height?: number;
    density?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  openUrl: {
    url: string;
    /** The app to open it in. */
    package?: string;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  intent: {
    /** As in android.intent.action.VIEW. */
    action?: string;
    /** @default "activity" */
    to: "activity" | "broadcast" | "service";
    data?: string;
    mimeType?: string;
    /** The app's package name. */
    package?: string;
    /** As in com.shop/.MainActivity. */
    component?: string;
    categories?: string[];
    extras?: Record<string, string | number | boolean>;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  batch: {
    /** As in `[{"action": "tap", "arguments": {"target": "@e3"}}]`. No step carries a file or streams. */
    steps: {
      action: string;
      arguments?: Record<string, unknown>;
    }[];
  };
  waitFor: {
    text: string;
    /** @default false */
    gone: boolean;
    /** The longest wait. @default 10000 */
    timeoutMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  waitForIdle: {
    /** For how long. @default 500 */
    quietMs: number;
    /** The longest wait. @default 10000 */
    timeoutMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  waitForChange: {
    /** From an earlier result. Default: the screen as it is now. */
    hash?: string;
    /** The longest wait. @default 10000 */
    timeoutMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  waitForPixels: {
    /** From an earlier `waitForPixels`. Default: the picture as it is now. */
    hash?: string;
    /** Wait for it to stop changing. @default false */
    still: boolean;
    /** With `still`: for how long. @default 500 */
    quietMs: number;
    /** The longest wait. @default 10000 */
    timeoutMs: number;
  };
  remote: {
    /** Each is up, down, left, right, ok, back, home, menu, play-pause, rewind, fast-forward or a Linux name such as KEY_A. `down*3` repeats, `ok:800ms` holds, and `ok:down` holds until `ok:up`. */
    keys: string[];
    /** The pause between presses. @default 150 */
    gapMs: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  record: {
    /** For how long. @default 10000 */
    durationMs: number;
    /** Frames a second. @default 30 */
    fps: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 1920 */
    maxSize: number;
    /** Record the sound too. @default true */
    sound: boolean;
  };
  startRecording: {
    /** When it ends by itself. @default 600000 */
    durationMs: number;
    /** Frames a second. @default 30 */
    fps: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 1920 */
    maxSize: number;
    /** Record the sound too. @default true */
    sound: boolean;
  };
  stopRecording: Record<string, never>;
  frames: {
    /** For how long. @default 2000 */
    durationMs: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 0 */
    maxSize: number;
  };
  safeArea: {
    /** As in #101418. Default: the commonest colour near the edges. */
    background?: string;
    /** Of the width or height. @default 5 */
    marginPercent: number;
    /** How far red, green and blue may each be from the background's. @default 16 */
    tolerance: number;
  };
  enableGrpc: {
    /** The port to ask for. The emulator may choose another. @default 8554 */
    port: number;
  };
  install: {
    /** Files or URLs. */
    apks: string[];
    /** Grant its runtime permissions. @default true */
    grant: boolean;
    /** Allow an older version. @default false */
    downgrade: boolean;
  };
  uninstall: {
    /** The app's package name. */
    package: string;
  };
  launch: {
    /** The app's package name. */
    package: string;
    /** Stop it first. @default false */
    restart: boolean;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report: "changed" | "diff" | "screen" | "nothing";
  };
  stopApp: {
    /** The app's package name. */
    package: string;
  };
  clearData: {
    /** The app's package name. */
    package: string;
  };
  apps: {
    /** Every installed package. @default false */
    all: boolean;
  };
  permissions: {
    /** The app's package name. */
    package: string;
    /** As in CAMERA or android.permission.CAMERA. */
    grant?: string[];
    /** As in CAMERA or android.permission.CAMERA. */
    revoke?: string[];
  };
  push: {
    file: string;
    /** An absolute path on the device. */
    path: string;
  };
  pull: {
    /** An absolute path on the device. */
    path: string;
  };
  shell: {
    command: string;
    /** The longest wait. @default 30000 */
    timeoutMs: number;
  };
  tune: Record<string, never>;
  setTimezone: {
    /** An IANA name, as in Europe/Berlin. */
    zone: string;
  };
  setup: {
    /** Stop and remove it instead. @default false */
    remove: boolean;
  };
  checkpoint: {
    /** The checkpoint's name. @default "default" */
    name: string;
  };
  rollback: {
    /** The checkpoint's name. @default "default" */
    name: string;
  };
  reset: {
    /** Also deletes the checkpoints. */
    forget?: boolean;
    /** Gives an emulator its own disks, for checkpoints. */
    savable?: boolean;
  };
  suspend: Record<string, never>;
  resume: Record<string, never>;
  resize: {
    /** The new size, as in 16G. */
    size: string;
  };
}

/** As handlers return them: downloads are paths. */
export interface Result {
  observe: Observation;
  find: {
    text: string;
    elements: Element[];
  };
  screenshot: {
    /** Both sizes and the scale. */
    text: string;
    image: string;
    mimeType: string;
    width: number;
    height: number;
    screen: Size;
    /** Picture pixels per screen pixel. */
    scale: number;
  };
  currentApp: {
    package: string;
    activity?: string;
  };
  notifications: {
    notifications: {
      package: string;
      title?: string;
      text?: string;
    }[];
  };
  clipboard: Done;
  status: {
    android: string;
    api: number;
    model: string;
    abis: string[];
    screen: Size;
    density: number;
    /** In degrees. */
    rotation: number;
    /** Where observations come from. */
    tree: "resident" | "dump";
  };
  logcat: LogLines;
  followLogcat: LogLines;
  tap: Acted;
  longPress: Acted;
  type: Acted;
  key: Acted;
  swipe: Acted;
  drag: Acted;
  scroll: Acted;
  scrollTo: Acted;
  home: Acted;
  back: Acted;
  recents: Acted;
  rotate: Acted;
  setResolution: Acted;
  openUrl: Acted;
  intent: Acted;
  batch: {
    text: string;
    results: Record<string, unknown>[];
  };
  waitFor: Acted;
  waitForIdle: Acted;
  waitForChange: Acted;
  waitForPixels: {
    text: string;
    hash: string;
  };
  remote: Acted;
  record: Recorded;
  startRecording: Done;
  stopRecording: Recorded;
  frames: {
    file: string;
    /** Microseconds since 1970. */
    timeUs: number;
  };
  safeArea: {
    text: string;
    /** Only background lies there. */
    clear: boolean;
    background: string;
    counts: {
      top: number;
      bottom: number;
      left: number;
      right: number;
      total: number;
    };
    image: string;
  };
  enableGrpc: Done;
  install: {
    text: string;
    package: string;
  };
  uninstall: Done;
  launch: Acted;
  stopApp: Done;
  clearData: Done;
  apps: {
    packages: string[];
  };
  permissions: {
    granted: string[];
    denied: string[];
  };
  push: Done;
  pull: {
    file: string;
    size: number;
  };
  shell: {
    status: number;
    stdout: string;
    stderr: string;
    /** The output was over its limit. */
    cut?: boolean;
  };
  tune: Done;
  setTimezone: Done;
  setup: Done;
  checkpoint: Restored;
  rollback: Restored;
  reset: Restored;
  suspend: Restored;
  resume: Restored;
  resize: Restored;
}

/** Arguments as callers give them. */
export interface Input<Package extends string = string> {
  observe: {
    /** Also list the elements with their bounds. @default false */
    elements?: boolean;
    /** Where the text is cut. @default 400 */
    maxLines?: number;
    /** Only what changed since the last look. @default false */
    diff?: boolean;
  };
  find: {
    /** Part of its text or label. */
    text?: string;
    /** Its resource id. */
    id?: string;
    /** Its role, as `observe` prints it. */
    role?: string;
  };
  screenshot: {
    /** The longest side in pixels. 0 keeps the screen's. @default 1280 */
    maxSize?: number;
    /** @default "png" */
    format?: "png" | "jpeg";
    /** Draw each control's ref on it. @default false */
    marks?: boolean;
  };
  currentApp: Record<string, never>;
  notifications: Record<string, never>;
  clipboard: {
    /** The new content. */
    text?: string;
  };
  status: Record<string, never>;
  logcat: {
    /** Only this app's lines. */
    package?: Package;
    /** Only this tag. */
    tag?: string;
    /** The lowest level. @default "info" */
    level?: "verbose" | "debug" | "info" | "warn" | "error" | "fatal";
    /** Only lines with this text. */
    contains?: string;
    /** @default 100 */
    lines?: number;
  };
  followLogcat: {
    /** Only this app's lines. */
    package?: Package;
    /** Only this tag. */
    tag?: string;
    /** The lowest level. @default "info" */
    level?: "verbose" | "debug" | "info" | "warn" | "error" | "fatal";
    /** Only lines with this text. */
    contains?: string;
  };
  tap: {
    /** A ref such as `@e3`, or the text on it. */
    target?: string;
    /** With `y`, in place of `target`: screen pixels. */
    x?: number;
    /** With `x`: screen pixels. */
    y?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  longPress: {
    /** A ref such as `@e3`, or the text on it. */
    target?: string;
    /** With `y`, in place of `target`: screen pixels. */
    x?: number;
    /** With `x`: screen pixels. */
    y?: number;
    /** How long it takes. @default 800 */
    durationMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  type: {
    text: string;
    /** The field's ref or text. Default: the one in focus. */
    target?: string;
    /** Replace what is there. @default false */
    clear?: boolean;
    /** Press Enter afterwards. @default false */
    submit?: boolean;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  key: {
    /** A name or an Android key code. */
    key: string | number;
    /** @default 1 */
    repeat?: number;
    /** How long each press is held. */
    holdMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  swipe: {
    /** The way the finger moves. */
    direction?: "up" | "down" | "left" | "right";
    /** In screen pixels, from the top left corner as the screen is turned now. */
    from?: Point;
    /** In screen pixels, from the top left corner as the screen is turned now. */
    to?: Point;
    /** How long it takes. @default 200 */
    durationMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  drag: {
    /** A ref, a text or a point. */
    from: string | Point;
    /** A ref, a text or a point. */
    to: string | Point;
    /** How long it takes. @default 600 */
    durationMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  scroll: {
    /** @default "down" */
    direction?: "up" | "down" | "left" | "right";
    /** What to scroll. Default: the largest thing that can. */
    target?: string;
    /** The share of its size. @default 0.7 */
    amount?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  scrollTo: {
    text: string;
    /** @default "down" */
    direction?: "up" | "down" | "left" | "right";
    /** What to scroll. Default: the largest thing that can. */
    target?: string;
    /** @default 20 */
    maxScrolls?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  home: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  back: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  recents: {
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  rotate: {
    /** From its natural position. Default: a quarter turn further. */
    degrees?: 0 | 90 | 180 | 270;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  setResolution: {
    width?: number;
    height?: number;
    density?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  openUrl: {
    url: string;
    /** The app to open it in. */
    package?: Package;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  intent: {
    /** As in android.intent.action.VIEW. */
    action?: string;
    /** @default "activity" */
    to?: "activity" | "broadcast" | "service";
    data?: string;
    mimeType?: string;
    /** The app's package name. */
    package?: Package;
    /** As in com.shop/.MainActivity. */
    component?: string;
    categories?: string[];
    extras?: Record<string, string | number | boolean>;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  batch: {
    /** As in `[{"action": "tap", "arguments": {"target": "@e3"}}]`. No step carries a file or streams. */
    steps: {
      action: string;
      arguments?: Record<string, unknown>;
    }[];
  };
  waitFor: {
    text: string;
    /** @default false */
    gone?: boolean;
    /** The longest wait. @default 10000 */
    timeoutMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  waitForIdle: {
    /** For how long. @default 500 */
    quietMs?: number;
    /** The longest wait. @default 10000 */
    timeoutMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  waitForChange: {
    /** From an earlier result. Default: the screen as it is now. */
    hash?: string;
    /** The longest wait. @default 10000 */
    timeoutMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  waitForPixels: {
    /** From an earlier `waitForPixels`. Default: the picture as it is now. */
    hash?: string;
    /** Wait for it to stop changing. @default false */
    still?: boolean;
    /** With `still`: for how long. @default 500 */
    quietMs?: number;
    /** The longest wait. @default 10000 */
    timeoutMs?: number;
  };
  remote: {
    /** Each is up, down, left, right, ok, back, home, menu, play-pause, rewind, fast-forward or a Linux name such as KEY_A. `down*3` repeats, `ok:800ms` holds, and `ok:down` holds until `ok:up`. */
    keys: string[];
    /** The pause between presses. @default 150 */
    gapMs?: number;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  record: {
    /** For how long. @default 10000 */
    durationMs?: number;
    /** Frames a second. @default 30 */
    fps?: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 1920 */
    maxSize?: number;
    /** Record the sound too. @default true */
    sound?: boolean;
  };
  startRecording: {
    /** When it ends by itself. @default 600000 */
    durationMs?: number;
    /** Frames a second. @default 30 */
    fps?: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 1920 */
    maxSize?: number;
    /** Record the sound too. @default true */
    sound?: boolean;
  };
  stopRecording: Record<string, never>;
  frames: {
    /** For how long. @default 2000 */
    durationMs?: number;
    /** The longest side in pixels. 0 keeps the screen's. @default 0 */
    maxSize?: number;
  };
  safeArea: {
    /** As in #101418. Default: the commonest colour near the edges. */
    background?: string;
    /** Of the width or height. @default 5 */
    marginPercent?: number;
    /** How far red, green and blue may each be from the background's. @default 16 */
    tolerance?: number;
  };
  enableGrpc: {
    /** The port to ask for. The emulator may choose another. @default 8554 */
    port?: number;
  };
  install: {
    /** Files or URLs. */
    apks: Upload[];
    /** Grant its runtime permissions. @default true */
    grant?: boolean;
    /** Allow an older version. @default false */
    downgrade?: boolean;
  };
  uninstall: {
    /** The app's package name. */
    package: Package;
  };
  launch: {
    /** The app's package name. */
    package: Package;
    /** Stop it first. @default false */
    restart?: boolean;
    /** What to tell afterwards: whether the screen changed, what changed, all of it, or nothing. @default "changed" */
    report?: "changed" | "diff" | "screen" | "nothing";
  };
  stopApp: {
    /** The app's package name. */
    package: Package;
  };
  clearData: {
    /** The app's package name. */
    package: Package;
  };
  apps: {
    /** Every installed package. @default false */
    all?: boolean;
  };
  permissions: {
    /** The app's package name. */
    package: Package;
    /** As in CAMERA or android.permission.CAMERA. */
    grant?: string[];
    /** As in CAMERA or android.permission.CAMERA. */
    revoke?: string[];
  };
  push: {
    file: Upload;
    /** An absolute path on the device. */
    path: string;
  };
  pull: {
    /** An absolute path on the device. */
    path: string;
  };
  shell: {
    command: string;
    /** The longest wait. @default 30000 */
    timeoutMs?: number;
  };
  tune: Record<string, never>;
  setTimezone: {
    /** An IANA name, as in Europe/Berlin. */
    zone: string;
  };
  setup: {
    /** Stop and remove it instead. @default false */
    remove?: boolean;
  };
  checkpoint: {
    /** The checkpoint's name. @default "default" */
    name?: string;
  };
  rollback: {
    /** The checkpoint's name. @default "default" */
    name?: string;
  };
  reset: {
    /** Also deletes the checkpoints. */
    forget?: boolean;
    /** Gives an emulator its own disks, for checkpoints. */
    savable?: boolean;
  };
  suspend: Record<string, never>;
  resume: Record<string, never>;
  resize: {
    /** The new size, as in 16G. */
    size: string;
  };
}

/** Results as callers get them. */
export interface Output {
  observe: Observation;
  find: {
    text: string;
    elements: Element[];
  };
  screenshot: {
    /** Both sizes and the scale. */
    text: string;
    image: string;
    mimeType: string;
    width: number;
    height: number;
    screen: Size;
    /** Picture pixels per screen pixel. */
    scale: number;
  };
  currentApp: {
    package: string;
    activity?: string;
  };
  notifications: {
    notifications: {
      package: string;
      title?: string;
      text?: string;
    }[];
  };
  clipboard: Done;
  status: {
    android: string;
    api: number;
    model: string;
    abis: string[];
    screen: Size;
    density: number;
    /** In degrees. */
    rotation: number;
    /** Where observations come from. */
    tree: "resident" | "dump";
  };
  logcat: LogLines;
  followLogcat: LogLines;
  tap: Acted;
  longPress: Acted;
  type: Acted;
  key: Acted;
  swipe: Acted;
  drag: Acted;
  scroll: Acted;
  scrollTo: Acted;
  home: Acted;
  back: Acted;
  recents: Acted;
  rotate: Acted;
  setResolution: Acted;
  openUrl: Acted;
  intent: Acted;
  batch: {
    text: string;
    results: Record<string, unknown>[];
  };
  waitFor: Acted;
  waitForIdle: Acted;
  waitForChange: Acted;
  waitForPixels: {
    text: string;
    hash: string;
  };
  remote: Acted;
  record: {
    /** What was recorded, and where it is not as asked. */
    text: string;
    file: Download;
    durationMs: number;
    width: number;
    height: number;
    sound: boolean;
  };
  startRecording: Done;
  stopRecording: {
    /** What was recorded, and where it is not as asked. */
    text: string;
    file: Download;
    durationMs: number;
    width: number;
    height: number;
    sound: boolean;
  };
  frames: {
    file: Download;
    /** Microseconds since 1970. */
    timeUs: number;
  };
  safeArea: {
    text: string;
    /** Only background lies there. */
    clear: boolean;
    background: string;
    counts: {
      top: number;
      bottom: number;
      left: number;
      right: number;
      total: number;
    };
    image: string;
  };
  enableGrpc: Done;
  install: {
    text: string;
    package: string;
  };
  uninstall: Done;
  launch: Acted;
  stopApp: Done;
  clearData: Done;
  apps: {
    packages: string[];
  };
  permissions: {
    granted: string[];
    denied: string[];
  };
  push: Done;
  pull: {
    file: Download;
    size: number;
  };
  shell: {
    status: number;
    stdout: string;
    stderr: string;
    /** The output was over its limit. */
    cut?: boolean;
  };
  tune: Done;
  setTimezone: Done;
  setup: Done;
  checkpoint: Restored;
  rollback: Restored;
  reset: Restored;
  suspend: Restored;
  resume: Restored;
  resize: Restored;
}

/** The first positional argument may stand for the whole, as in `tap("@e3")`. */
export interface Methods<Package extends string, Options> {
  /** Reads the screen as a text tree. Each control has a ref such as `@e3` for other actions. */
  observe(args?: Input<Package>["observe"], options?: Options): Promise<Output["observe"]>;
  /** Lists the elements on the screen that match. */
  find(
    args?: Input<Package>["find"] | NonNullable<Input<Package>["find"]["text"]>,
    options?: Options,
  ): Promise<Output["find"]>;
  /** Takes a picture. Points in other actions are screen pixels, so divide the picture's by `scale`. */
  screenshot(args?: Input<Package>["screenshot"], options?: Options): Promise<Output["screenshot"]>;
  /** Names the app and activity in the foreground. */
  currentApp(args?: Input<Package>["currentApp"], options?: Options): Promise<Output["currentApp"]>;
  /** Lists the notifications. */
  notifications(
    args?: Input<Package>["notifications"],
    options?: Options,
  ): Promise<Output["notifications"]>;
  /** Reads the clipboard, or with `text` sets it. */
  clipboard(
    args?: Input<Package>["clipboard"] | NonNullable<Input<Package>["clipboard"]["text"]>,
    options?: Options,
  ): Promise<Output["clipboard"]>;
  /** Describes the device and its screen. */
  status(args?: Input<Package>["status"], options?: Options): Promise<Output["status"]>;
  /** Reads the last lines of the log. */
  logcat(args?: Input<Package>["logcat"], options?: Options): Promise<Output["logcat"]>;
  /** Streams the log from now on. */
  followLogcat(
    args?: Input<Package>["followLogcat"],
    options?: Options,
  ): AsyncIterable<Output["followLogcat"]>;
  /** Taps a control or a point. */
  tap(
    args?: Input<Package>["tap"] | NonNullable<Input<Package>["tap"]["target"]>,
    options?: Options,
  ): Promise<Output["tap"]>;
  /** Presses and holds a control or a point. */
  longPress(
    args?: Input<Package>["longPress"] | NonNullable<Input<Package>["longPress"]["target"]>,
    options?: Options,
  ): Promise<Output["longPress"]>;
  /** Types any text into a field. It is appended unless `clear` is set. */
  type(
    args: Input<Package>["type"] | NonNullable<Input<Package>["type"]["text"]>,
    options?: Options,
  ): Promise<Output["type"]>;
  /** Presses a key, such as back, home, enter or KEYCODE_VOLUME_UP. */
  key(
    args: Input<Package>["key"] | NonNullable<Input<Package>["key"]["key"]>,
    options?: Options,
  ): Promise<Output["key"]>;
  /** Moves a finger in a direction, or between two points. */
  swipe(
    args?: Input<Package>["swipe"] | NonNullable<Input<Package>["swipe"]["direction"]>,
    options?: Options,
  ): Promise<Output["swipe"]>;
  /** Holds something, moves it, and lets go. */
  drag(args: Input<Package>["drag"], options?: Options): Promise<Output["drag"]>;
  /** Scrolls to show what lies in a direction. */
  scroll(
    args?: Input<Package>["scroll"] | NonNullable<Input<Package>["scroll"]["direction"]>,
    options?: Options,
  ): Promise<Output["scroll"]>;
  /** Scrolls until a text is on the screen. */
  scrollTo(
    args: Input<Package>["scrollTo"] | NonNullable<Input<Package>["scrollTo"]["text"]>,
    options?: Options,
  ): Promise<Output["scrollTo"]>;
  /** Goes to the home screen. */
  home(args?: Input<Package>["home"], options?: Options): Promise<Output["home"]>;
  /** Goes back. */
  back(args?: Input<Package>["back"], options?: Options): Promise<Output["back"]>;
  /** Shows the recent apps. */
  recents(args?: Input<Package>["recents"], options?: Options): Promise<Output["recents"]>;
  /** Turns the screen. */
  rotate(
    args?: Input<Package>["rotate"] | NonNullable<Input<Package>["rotate"]["degrees"]>,
    options?: Options,
  ): Promise<Output["rotate"]>;
  /** Changes the screen's size or density. With no arguments, restores both. */
  setResolution(
    args?: Input<Package>["setResolution"] | NonNullable<Input<Package>["setResolution"]["width"]>,
    options?: Options,
  ): Promise<Output["setResolution"]>;
  /** Opens a web address or a deep link on the device. */
  openUrl(
    args: Input<Package>["openUrl"] | NonNullable<Input<Package>["openUrl"]["url"]>,
    options?: Options,
  ): Promise<Output["openUrl"]>;
  /** Sends an intent. */
  intent(
    args?: Input<Package>["intent"] | NonNullable<Input<Package>["intent"]["action"]>,
    options?: Options,
  ): Promise<Output["intent"]>;
  /** Runs actions in order, with no other caller's between them. Stops at the first error. */
  batch(
    args: Input<Package>["batch"] | NonNullable<Input<Package>["batch"]["steps"]>,
    options?: Options,
  ): Promise<Output["batch"]>;
  /** Waits until a text is on the screen, or with `gone` until it is not. */
  waitFor(
    args: Input<Package>["waitFor"] | NonNullable<Input<Package>["waitFor"]["text"]>,
    options?: Options,
  ): Promise<Output["waitFor"]>;
  /** Waits until the screen has stayed the same for a while. */
  waitForIdle(
    args?: Input<Package>["waitForIdle"],
    options?: Options,
  ): Promise<Output["waitForIdle"]>;
  /** Waits until the screen differs. */
  waitForChange(
    args?: Input<Package>["waitForChange"] | NonNullable<Input<Package>["waitForChange"]["hash"]>,
    options?: Options,
  ): Promise<Output["waitForChange"]>;
  /** Waits until the picture differs, or with `still` until it rests. It needs no tree. */
  waitForPixels(
    args?: Input<Package>["waitForPixels"] | NonNullable<Input<Package>["waitForPixels"]["hash"]>,
    options?: Options,
  ): Promise<Output["waitForPixels"]>;
  /** Presses a TV remote's keys, in order. */
  remote(
    args: Input<Package>["remote"] | NonNullable<Input<Package>["remote"]["keys"]>,
    options?: Options,
  ): Promise<Output["remote"]>;
  /** Records the screen as an MP4, with sound on an emulator. Cancelling it gives a shorter one. */
  record(args?: Input<Package>["record"], options?: Options): Promise<Output["record"]>;
  /** Begins to record, and returns at once so that other actions can follow. */
  startRecording(
    args?: Input<Package>["startRecording"],
    options?: Options,
  ): Promise<Output["startRecording"]>;
  /** Ends the recording and gives its MP4. If none runs, gives the last one. */
  stopRecording(
    args?: Input<Package>["stopRecording"],
    options?: Options,
  ): Promise<Output["stopRecording"]>;
  /** Gives each distinct frame as a PNG, named by the device's time. */
  frames(args?: Input<Package>["frames"], options?: Options): AsyncIterable<Output["frames"]>;
  /** Counts the pixels near each edge that are not background, and marks them in a picture. A TV may cut them off. */
  safeArea(args?: Input<Package>["safeArea"], options?: Options): Promise<Output["safeArea"]>;
  /** Turns on gRPC in an emulator that droidkiln did not start, such as Vega's. The device is avd:5554 unless named. */
  enableGrpc(args?: Input<Package>["enableGrpc"], options?: Options): Promise<Output["enableGrpc"]>;
  /** Installs an app from an APK, or from its splits. */
  install(
    args: Input<Package>["install"] | NonNullable<Input<Package>["install"]["apks"]>,
    options?: Options,
  ): Promise<Output["install"]>;
  /** Removes an app and its data. */
  uninstall(
    args: Input<Package>["uninstall"] | NonNullable<Input<Package>["uninstall"]["package"]>,
    options?: Options,
  ): Promise<Output["uninstall"]>;
  /** Opens an app. */
  launch(
    args: Input<Package>["launch"] | NonNullable<Input<Package>["launch"]["package"]>,
    options?: Options,
  ): Promise<Output["launch"]>;
  /** Stops an app. */
  stopApp(
    args: Input<Package>["stopApp"] | NonNullable<Input<Package>["stopApp"]["package"]>,
    options?: Options,
  ): Promise<Output["stopApp"]>;
  /** Deletes an app's data. */
  clearData(
    args: Input<Package>["clearData"] | NonNullable<Input<Package>["clearData"]["package"]>,
    options?: Options,
  ): Promise<Output["clearData"]>;
  /** Lists the packages that can be launched. */
  apps(args?: Input<Package>["apps"], options?: Options): Promise<Output["apps"]>;
  /** Lists an app's runtime permissions, after granting or revoking any that are named. */
  permissions(
    args: Input<Package>["permissions"] | NonNullable<Input<Package>["permissions"]["package"]>,
    options?: Options,
  ): Promise<Output["permissions"]>;
  /** Copies a file to the device. */
  push(args: Input<Package>["push"], options?: Options): Promise<Output["push"]>;
  /** Copies a file from the device. */
  pull(
    args: Input<Package>["pull"] | NonNullable<Input<Package>["pull"]["path"]>,
    options?: Options,
  ): Promise<Output["pull"]>;
  /** Runs a line in the device's shell. */
  shell(
    args: Input<Package>["shell"] | NonNullable<Input<Package>["shell"]["command"]>,
    options?: Options,
  ): Promise<Output["shell"]>;
  /** Applies the defaults for automation: animations off, screen on, no lock screen. */
  tune(args?: Input<Package>["tune"], options?: Options): Promise<Output["tune"]>;
  /** Sets the time zone, and stops the network from setting it back. */
  setTimezone(
    args: Input<Package>["setTimezone"] | NonNullable<Input<Package>["setTimezone"]["zone"]>,
    options?: Options,
  ): Promise<Output["setTimezone"]>;
  /** Installs the resident tree server, which makes observing fast and lets `type` take any text. While it runs, anything on the device's network can drive the device. droidkiln's images with root run it already. */
  setup(args?: Input<Package>["setup"], options?: Options): Promise<Output["setup"]>;
  /** Saves memory and disks under a name. The device runs on. */
  checkpoint(
    args?: Input<Package>["checkpoint"] | NonNullable<Input<Package>["checkpoint"]["name"]>,
    options?: Options,
  ): Promise<Output["checkpoint"]>;
  /** Returns to a checkpoint. */
  rollback(
    args?: Input<Package>["rollback"] | NonNullable<Input<Package>["rollback"]["name"]>,
    options?: Options,
  ): Promise<Output["rollback"]>;
  /** Returns to the image. All changes are lost. */
  reset(args?: Input<Package>["reset"], options?: Options): Promise<Output["reset"]>;
  /** Saves memory and disks and ends the engine. */
  suspend(args?: Input<Package>["suspend"], options?: Options): Promise<Output["suspend"]>;
  /** Continues a suspended device. */
  resume(args?: Input<Package>["resume"], options?: Options): Promise<Output["resume"]>;
  /** Grows the data disk. Android reboots. */
  resize(
    args: Input<Package>["resize"] | NonNullable<Input<Package>["resize"]["size"]>,
    options?: Options,
  ): Promise<Output["resize"]>;
}
