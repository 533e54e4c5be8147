const series = (names: string, first: number) =>
  names.split(" ").map((name, index): [string, number] => [name, first + index]);
const numbered = (prefix: string, from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => prefix + (from + index)).join(" ");

/** android.view.KeyEvent's codes, without the KEYCODE_ prefix. */
export const keyCodes = new Map([
  ...series("UNKNOWN SOFT_LEFT SOFT_RIGHT HOME BACK CALL ENDCALL 0 1 2 3 4 5 6 7 8 9", 0),
  ...series("STAR POUND DPAD_UP DPAD_DOWN DPAD_LEFT DPAD_RIGHT DPAD_CENTER", 17),
  ...series("VOLUME_UP VOLUME_DOWN", 24),
  ...series("POWER CAMERA CLEAR A B C D E F G H I J K L M N O P Q R S T U V W X Y Z", 26),
  ...series("COMMA PERIOD ALT_LEFT ALT_RIGHT SHIFT_LEFT SHIFT_RIGHT TAB SPACE", 55),
  ...series("SYM EXPLORER ENVELOPE ENTER DEL GRAVE MINUS EQUALS LEFT_BRACKET RIGHT_BRACKET", 63),
  ...series("BACKSLASH SEMICOLON APOSTROPHE SLASH AT NUM HEADSETHOOK FOCUS PLUS", 73),
  ...series("MENU NOTIFICATION SEARCH MEDIA_PLAY_PAUSE MEDIA_STOP MEDIA_NEXT MEDIA_PREVIOUS", 82),
  ...series("MEDIA_REWIND MEDIA_FAST_FORWARD MUTE PAGE_UP PAGE_DOWN", 89),
  ...series("ESCAPE FORWARD_DEL CTRL_LEFT CTRL_RIGHT CAPS_LOCK SCROLL_LOCK META_LEFT", 111),
  ...series("MOVE_HOME MOVE_END INSERT FORWARD MEDIA_PLAY MEDIA_PAUSE MEDIA_CLOSE", 122),
  ...series(`MEDIA_EJECT MEDIA_RECORD ${numbered("F", 1, 12)} NUM_LOCK`, 129),
  ...series(numbered("NUMPAD_", 0, 9), 144),
  ...series("NUMPAD_ENTER", 160),
  ...series("VOLUME_MUTE INFO CHANNEL_UP CHANNEL_DOWN ZOOM_IN ZOOM_OUT TV WINDOW GUIDE", 164),
  ...series("DVR BOOKMARK CAPTIONS SETTINGS", 173),
  ...series("APP_SWITCH", 187),
  ...series("ASSIST BRIGHTNESS_DOWN BRIGHTNESS_UP MEDIA_AUDIO_TRACK SLEEP WAKEUP", 219),
  ...series("CUT COPY PASTE", 277),
]);

const keyNames = new Map([...keyCodes].map(([name, code]) => [code, name]));

export const keyName = (code: number): string => keyNames.get(code) ?? String(code);

const layout = (...keys: [string, number][][]) =>
  new Map(keys.flat().map(([name, code]) => [code, name]));

const inEveryLayout = [
  ...series("1 2 3 4 5 6 7 8 9 0 MINUS EQUALS DEL TAB Q W E R T Y U I O P", 2),
  ...series("LEFT_BRACKET RIGHT_BRACKET ENTER CTRL_LEFT A S D F G H J K L", 26),
  ...series("SEMICOLON APOSTROPHE", 39),
  ...series("SHIFT_LEFT BACKSLASH Z X C V B N M COMMA PERIOD SLASH SHIFT_RIGHT", 42),
  ...series("ALT_LEFT SPACE CAPS_LOCK", 56),
  ...series("MEDIA_NEXT MEDIA_PLAY_PAUSE MEDIA_PREVIOUS MEDIA_STOP MEDIA_RECORD MEDIA_REWIND", 163),
  ...series("VOLUME_DOWN VOLUME_UP POWER", 114),
  ...Object.entries({ CTRL_RIGHT: 97, DPAD_UP: 103, DPAD_LEFT: 105, DPAD_RIGHT: 106 }),
  ...Object.entries({ DPAD_DOWN: 108, FORWARD_DEL: 111, COPY: 133, PASTE: 135, CUT: 137 }),
  ...Object.entries({ MENU: 139, SLEEP: 142, BACK: 158, SEARCH: 217, APP_SWITCH: 580 }),
];

/** Linux's key codes, as Generic.kl maps them. */
export const linuxKeys = layout(
  inEveryLayout,
  Object.entries({ ESCAPE: 1, GRAVE: 41, NUMPAD_ENTER: 96, MOVE_HOME: 102, MOVE_END: 107 }),
  Object.entries({ HOME: 172, MEDIA_FAST_FORWARD: 208, DPAD_CENTER: 353 }),
);

/** The same codes on the emulator's keyboard (goldfish's input/qwerty.kl). Others are lost. */
export const goldfishKeys = layout(
  inEveryLayout,
  Object.entries({ BACK: 1, HOME: 102, ENDCALL: 107, AT: 215, MENU: 229, DPAD_CENTER: 232 }),
  Object.entries({ GRAVE: 399, MOVE_HOME: 452, MOVE_END: 453 }),
);

/** Generic.kcm: what each key types, plain and with Shift. */
const CHARACTERS = new Map<string, string>([
  ...[..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((key) => [key, key.toLowerCase() + key] as const),
  ...[...")!@#$%^&*("].map((shifted, digit) => [String(digit), digit + shifted] as const),
  ...Object.entries({ SPACE: "  ", COMMA: ",<", PERIOD: ".>", SLASH: "/?", GRAVE: "`~" }),
  ...Object.entries({ MINUS: "-_", EQUALS: "=+", LEFT_BRACKET: "[{", RIGHT_BRACKET: "]}" }),
  ...Object.entries({ BACKSLASH: "\\|", SEMICOLON: ";:", APOSTROPHE: "'\"", AT: "@@" }),
]);

export const characterOf = (key: string, shift: boolean): string | undefined =>
  CHARACTERS.get(key)?.charAt(Number(shift));

/** The key that types a character, where one does. */
export function keyFor(character: string): string {
  if (character === "\n" || character === "\t") return character === "\n" ? "ENTER" : "TAB";
  return [...CHARACTERS].find(([, typed]) => typed.includes(character))?.[0] ?? "UNKNOWN";
}
