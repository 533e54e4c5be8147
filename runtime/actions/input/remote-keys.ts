// The keys of a TV's remote and of Linux, and what each kind of device must be sent for them.
import { DroidkilnError } from "../../../schemas/errors.ts";
import { suggest } from "../../../schemas/nearest.ts";
import { evdevCodes } from "./evdev.ts";
import { keyNames } from "./keys.ts";

/** `emulator` is the keyboard of Google's, which has a layout of its own. */
export type Keyboard = "emulator" | "vega";

export interface RemoteKey {
  /** As the caller wrote it. */
  name: string;
  /** Android's name for it, if it has one. */
  android?: string;
  /** Linux's code, if that is how it was named. */
  evdev?: number;
}

/** Reads `A=B C=D`. */
const pairs = (text: string): Map<string, string> =>
  new Map([...text.matchAll(/(\w+)=(\w+)/g)].map(([, from = "", to = ""]) => [from, to]));

const buttons = pairs(`up=DPAD_UP down=DPAD_DOWN left=DPAD_LEFT right=DPAD_RIGHT ok=DPAD_CENTER
  back=BACK home=HOME menu=MENU playpause=MEDIA_PLAY_PAUSE rewind=MEDIA_REWIND
  fastforward=MEDIA_FAST_FORWARD`);

/** Where Android's Generic.kl does more to Linux's name than put underscores in. */
const renamed = pairs(`ESC=ESCAPE EQUAL=EQUALS BACKSPACE=DEL DELETE=FORWARD_DEL DOT=PERIOD
  LEFTBRACE=LEFT_BRACKET RIGHTBRACE=RIGHT_BRACKET LEFTCTRL=CTRL_LEFT RIGHTCTRL=CTRL_RIGHT
  LEFTSHIFT=SHIFT_LEFT RIGHTSHIFT=SHIFT_RIGHT LEFTALT=ALT_LEFT RIGHTALT=ALT_RIGHT
  LEFTMETA=META_LEFT RIGHTMETA=META_RIGHT KPENTER=NUMPAD_ENTER KPPLUS=NUMPAD_ADD
  KPMINUS=NUMPAD_SUBTRACT KPASTERISK=NUMPAD_MULTIPLY KPSLASH=NUMPAD_DIVIDE KPDOT=NUMPAD_DOT
  UP=DPAD_UP DOWN=DPAD_DOWN LEFT=DPAD_LEFT RIGHT=DPAD_RIGHT SELECT=DPAD_CENTER HOME=MOVE_HOME
  END=MOVE_END HOMEPAGE=HOME MUTE=VOLUME_MUTE PAUSE=BREAK PLAYPAUSE=MEDIA_PLAY_PAUSE
  PLAY=MEDIA_PLAY PLAYCD=MEDIA_PLAY PAUSECD=MEDIA_PAUSE STOPCD=MEDIA_STOP NEXTSONG=MEDIA_NEXT
  PREVIOUSSONG=MEDIA_PREVIOUS REWIND=MEDIA_REWIND FASTFORWARD=MEDIA_FAST_FORWARD
  RECORD=MEDIA_RECORD EJECTCD=MEDIA_EJECT CLOSECD=MEDIA_CLOSE WWW=EXPLORER MAIL=ENVELOPE PHONE=CALL
  APPSELECT=APP_SWITCH SUBTITLE=CAPTIONS PROGRAM=GUIDE PVR=DVR RED=PROG_RED GREEN=PROG_GREEN
  YELLOW=PROG_YELLOW BLUE=PROG_BLUE`);

const byLetters = new Map(keyNames.map((name) => [name.replaceAll("_", ""), name]));

function androidNameOf(linux: string): string | undefined {
  const plain = linux.replace(/^KP(?=\d$)/, "NUMPAD").replaceAll("_", "");
  return renamed.get(linux) ?? byLetters.get(plain);
}

function linuxCodeOf(android: string): number | undefined {
  return [...evdevCodes].find(([linux]) => androidNameOf(linux) === android)?.[1];
}

/** goldfish's qwerty.kl: the keys that it numbers otherwise, and the codes that it shares with Linux. */
const emulatorCodes: Record<string, number> = {
  ...{ DPAD_CENTER: 232, HOME: 102, MOVE_HOME: 452, MOVE_END: 453, GRAVE: 399, AT: 215 },
  ...{ CALL: 231, ENDCALL: 107, STAR: 227, POUND: 228 },
};
const sharedWithLinux = (code: number): boolean =>
  (code >= 2 && code <= 58 && code !== 41 && code !== 55) ||
  [97, 100, 103, 105, 106, 108, 111, 114, 115, 116, 133, 135, 137, 139, 142, 150].includes(code) ||
  [155, 158, 160, 161, 163, 164, 165, 166, 167, 168, 212, 217, 580].includes(code);

/** Vega's OK is the keypad's Enter. Escape, Home and Select never reach an app. */
const VEGA_OK = 96;
const lostOnVega = [1, 172, 353];

export function remoteKey(name: string): RemoteKey {
  const [, linux] = /^KEY_(\w+)$/.exec(name.toUpperCase()) ?? [];
  const evdev = evdevCodes.get(linux ?? "");
  if (linux && evdev) return { name, evdev, android: androidNameOf(linux) };
  const android = buttons.get(name.toLowerCase().replace(/[-_/]/g, ""));
  if (android) return { name, android };
  const known = linux ? [...evdevCodes.keys()].map((it) => `key_${it.toLowerCase()}`) : [];
  throw new DroidkilnError(
    "KEY_UNKNOWN",
    `A remote has no key ${JSON.stringify(name)}.${suggest(name, [...buttons.keys(), ...known])}`,
    "Give a button, or one of Linux's KEY_ names. `key` takes Android's names.",
  );
}

/** Nothing if the key would be lost on the way to an app. */
export function codeOn(keyboard: Keyboard, { android, evdev }: RemoteKey): number | undefined {
  const code = evdev ?? linuxCodeOf(android ?? "");
  if (keyboard === "emulator")
    return emulatorCodes[android ?? ""] ?? (code && sharedWithLinux(code) ? code : undefined);
  if (!evdev && android === "DPAD_CENTER") return VEGA_OK;
  return code && !lostOnVega.includes(code) ? code : undefined;
}

/** Where there is no other way to press it. */
export function evdevCodeFor(key: RemoteKey, keyboard: Keyboard | undefined): number {
  const code = keyboard && codeOn(keyboard, key);
  if (code) return code;
  const [device, hint] = {
    vega: ["Vega", "There, OK is `ok` and Back is `back`. Home cannot be sent."],
    emulator: ["the emulator's keyboard", "Through adb (--serial), Android takes more keys."],
    none: ["Android", "`key` takes Android's own names and numbers."],
  }[keyboard ?? "none"] as [string, string];
  throw new DroidkilnError("KEY_UNKNOWN", `${key.name} does not reach apps on ${device}.`, hint);
}
