import type RFB from "@novnc/novnc";
import { toast } from "./elements.ts";

const [BACKSPACE, ENTER, SHIFT] = [0xff08, 0xff0d, 0xffe1];
/** The guest sees a US keyboard, on which these take Shift. */
const SHIFTED = /[A-Z~!@#$%^&*()_+{}|:"<>?]/;
/** Gives Backspace something to delete, or a touch keyboard would not report it. */
const FILLER = " ".repeat(200);

/** Touch keyboards report edits, not keys, so each edit of a hidden field is replayed as keys. */
export function relayTyping(input: HTMLInputElement, client: () => RFB | undefined): void {
  let before = "";
  const press = (keysym: number, down?: boolean): void => client()?.sendKey(keysym, null, down);
  input.addEventListener("focus", () => (before = input.value = FILLER));
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") press(ENTER);
  });
  input.addEventListener("input", () => {
    const { value } = input;
    if (/[^ -~]/.test(value)) {
      input.value = before;
      return toast("Only the characters of a US keyboard can be typed here.");
    }
    let same = 0;
    while (same < before.length && before[same] === value[same]) same++;
    for (let index = same; index < before.length; index++) press(BACKSPACE);
    for (const character of value.slice(same)) {
      if (SHIFTED.test(character)) press(SHIFT, true);
      press(character.charCodeAt(0));
      if (SHIFTED.test(character)) press(SHIFT, false);
    }
    before = value;
  });
}
