import { characterOf, goldfishKeys, keyFor, linuxKeys } from "../../android/system/keys.ts";
import type { Emulator } from "./emulator.ts";

export interface KeyboardEvent {
  codeType: number;
  eventType: number;
  keyCode: number;
  key: string;
  text: string;
}

const CODE_TYPE = { usb: 0, evdev: 1, xkb: 2, windows: 3, mac: 4 };
const EVENT_TYPE = { down: 0, up: 1, press: 2 };
const KEY_LEFTSHIFT = 42;

/** keycode_converter_data.inc: a W3C name, its evdev code, and its USB, Windows and Mac ones. */
const KEYS: [string, number, number?, number?, number?][] = [
  ["Escape", 1, 0x070029, 0x01, 0x35],
  ["Backspace", 14, 0x07002a, 0x0e, 0x33],
  ["Tab", 15, 0x07002b, 0x0f, 0x30],
  ["Enter", 28, 0x070028, 0x1c, 0x24],
  ["Control", 29, 0x0700e0, 0x1d, 0x3b],
  ["Shift", 42, 0x0700e1, 0x2a, 0x38],
  ["Alt", 56, 0x0700e2, 0x38, 0x3a],
  ["ArrowUp", 103, 0x070052, 0xe048, 0x7e],
  ["ArrowLeft", 105, 0x070050, 0xe04b, 0x7b],
  ["ArrowRight", 106, 0x07004f, 0xe04d, 0x7c],
  ["ArrowDown", 108, 0x070051, 0xe050, 0x7d],
  ["Delete", 111, 0x07004c, 0xe053, 0x75],
  ["Home", 452, 0x07004a, 0xe047, 0x73],
  ["End", 453, 0x07004d, 0xe04f, 0x77],
  ["Power", 116, 0x070066, 0xe05e],
  ["GoBack", 158, 0x0c0224, 0xe06a],
  ["GoHome", 102, 0x0c01aa],
  ["AppSwitch", 580, 0x0c01a2],
  ...Object.entries({ AudioVolumeDown: 114, AudioVolumeUp: 115, ContextMenu: 127, Standby: 142 }),
  ...Object.entries({ Copy: 133, Paste: 135, Cut: 137, BrowserBack: 158, BrowserSearch: 217 }),
  ...Object.entries({ MediaTrackNext: 163, MediaPlayPause: 164, MediaTrackPrevious: 165 }),
  ...Object.entries({ MediaStop: 166, MediaRewind: 168, MediaFastForward: 208 }),
];
/** The keys that type, in the order of USB's usages from 4, and of the Mac's codes from 0. */
const USB_ORDER = "abcdefghijklmnopqrstuvwxyz1234567890";
const MAC_ORDER = "asdfhgzxcv§bqweryt123465=97-80]ou[ip§lj'k;\\,/nm.§ `";
/** Up to here, a PC's scan codes are Linux's key codes. */
const LAST_SHARED_SCAN_CODE = 88;
/** Reported of Vega: these never reach an app. They are KEY_ESC, KEY_HOMEPAGE and KEY_SELECT. */
const LOST_ON_VEGA = [1, 172, 353];

/** The keys to hold down for a character. Only ASCII has any. */
function codesFor(character = ""): number[] {
  const key = character && keyFor(character);
  const code = [...linuxKeys].find(([, name]) => name === key)?.[0];
  if (code === undefined) return [];
  return (characterOf(key, false) ?? character) === character ? [code] : [KEY_LEFTSHIFT, code];
}

function toEvdev(code: number, type: number): number | undefined {
  if (type === CODE_TYPE.evdev) return code;
  if (type === CODE_TYPE.xkb) return code - 8;
  if (type === CODE_TYPE.windows && code <= LAST_SHARED_SCAN_CODE) return code;
  const column = type === CODE_TYPE.usb ? 2 : type;
  const typed = type === CODE_TYPE.usb ? USB_ORDER[code - 0x070004] : MAC_ORDER[code];
  return KEYS.find((row) => row[column] === code)?.[1] ?? codesFor(typed)[0];
}

/** KeyEventSender::doSend. A key that it or the guest's layout does not know is lost in silence. */
export function sendKey({ system, avd }: Emulator, event: KeyboardEvent): void {
  const { codeType, eventType, keyCode, key, text } = event;
  // Without hw.keyboard=yes the guest has no device for keys.
  if (!system || !avd.isOn("hw.keyboard")) return;
  const vega = system.faults.has("vega");
  const nameOf = (code: number) =>
    vega ? !LOST_ON_VEGA.includes(code) && linuxKeys.get(code) : goldfishKeys.get(code);
  const send = (codes: number[], type: number) => {
    const names = codes.flatMap((code) => nameOf(code) || []);
    if (type !== EVENT_TYPE.up) for (const name of names) system.input.keyDown(name);
    if (type !== EVENT_TYPE.down) for (const name of names) system.input.keyUp(name);
  };
  if (!vega) {
    const named = KEYS.find(([name]) => name === key)?.[1];
    send(named ? [named] : codesFor(key.length === 1 ? key : ""), eventType);
    for (const character of text) send(codesFor(character), EVENT_TYPE.press);
  }
  // It first sends a bare evdev code as it came, which means a release.
  if (!key && codeType === CODE_TYPE.evdev) send([keyCode], EVENT_TYPE.up);
  if (keyCode > 0 && (!vega || codeType === CODE_TYPE.evdev)) {
    send([toEvdev(keyCode, codeType) ?? 0], eventType);
  }
}
