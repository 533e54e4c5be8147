const series = (names: string, first: number) =>
  names.split(" ").map((name, index): [string, number] => [name, first + index]);

/** android.view.KeyEvent's codes, without the KEYCODE_ prefix. */
export const keyCodes = new Map([
  ...series(
    "UNKNOWN SOFT_LEFT SOFT_RIGHT HOME BACK CALL ENDCALL 0 1 2 3 4 5 6 7 8 9 STAR POUND",
    0,
  ),
  ...series("DPAD_UP DPAD_DOWN DPAD_LEFT DPAD_RIGHT DPAD_CENTER VOLUME_UP VOLUME_DOWN", 19),
  ...series("POWER CAMERA CLEAR A B C D E F G H I J K L M N O P Q R S T U V W X Y Z", 26),
  ...series("COMMA PERIOD ALT_LEFT ALT_RIGHT SHIFT_LEFT SHIFT_RIGHT TAB SPACE", 55),
  ...series("SYM EXPLORER ENVELOPE ENTER DEL GRAVE MINUS EQUALS", 63),
  ...series("MENU NOTIFICATION SEARCH MEDIA_PLAY_PAUSE", 82),
  ...series("ESCAPE FORWARD_DEL CTRL_LEFT CTRL_RIGHT", 111),
  ...series("MOVE_HOME MOVE_END", 122),
  ...series("APP_SWITCH", 187),
  ...series("SLEEP WAKEUP", 223),
]);

export const keyName = (code: number): string =>
  [...keyCodes].find(([, candidate]) => candidate === code)?.[0] ?? String(code);

/** Linux's key codes, as Generic.kl maps them. */
export const linuxKeys = new Map(
  [
    ...series("ESCAPE 1 2 3 4 5 6 7 8 9 0 MINUS EQUALS DEL TAB Q W E R T Y U I O P", 1),
    ...series("ENTER CTRL_LEFT A S D F G H J K L", 28),
    ...series("Z X C V B N M COMMA PERIOD", 44),
    ...series("SPACE", 57),
    ...series("MOVE_HOME DPAD_UP", 102),
    ...series("DPAD_LEFT DPAD_RIGHT MOVE_END DPAD_DOWN", 105),
    ...series("VOLUME_DOWN VOLUME_UP POWER", 114),
    ...series("MENU", 139),
    ...series("BACK", 158),
    ...series("HOME", 172),
    ...series("APP_SWITCH", 580),
  ].map(([name, code]) => [code, name]),
);

/** The key that types a character, where one does. */
export function keyFor(character: string): string {
  const name = character === " " ? "SPACE" : character.toUpperCase();
  return keyCodes.has(name) ? name : "UNKNOWN";
}
