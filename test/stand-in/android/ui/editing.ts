import type { Field } from "./widget.ts";

/** TextView's ACTION_SET_TEXT leaves the cursor at the end. */
export function setText(field: Field, value: string): void {
  Object.assign(field, { value, cursor: value.length, allSelected: false });
}

export function insert(field: Field, text: string): void {
  if (field.allSelected) return setText(field, text);
  const { value, cursor } = field;
  field.value = value.slice(0, cursor) + text + value.slice(cursor);
  field.cursor += text.length;
}

const WITH_CONTROL: Record<string, string> = { A: "SELECT_ALL", C: "COPY", V: "PASTE", X: "CUT" };

/** TextView.onKeyShortcut, BaseKeyListener and ArrowKeyMovementMethod. False if the key is not theirs. */
export function edit(
  field: Field,
  key: string,
  control: boolean,
  clipboard: { text: string },
): boolean {
  const { value, cursor, allSelected } = field;
  const before = [...value.slice(0, cursor)].at(-1)?.length ?? 0;
  const after = [...value.slice(cursor)][0]?.length ?? 0;
  const move = (to: number) => Object.assign(field, { cursor: to, allSelected: false });
  const remove = (from: number, to: number) => {
    if (allSelected) return setText(field, "");
    Object.assign(field, { value: value.slice(0, from) + value.slice(to), cursor: from });
  };
  const copy = () => allSelected && (clipboard.text = value);
  const commands: Record<string, () => unknown> = {
    SELECT_ALL: () => (field.allSelected = true),
    COPY: copy,
    CUT: () => copy() && setText(field, ""),
    PASTE: () => clipboard.text && insert(field, clipboard.text),
    DEL: () => remove(cursor - before, cursor),
    FORWARD_DEL: () => remove(cursor, cursor + after),
    DPAD_LEFT: () => move(cursor - before),
    DPAD_RIGHT: () => move(cursor + after),
    // These two keep to the line.
    MOVE_HOME: () => move(control ? 0 : value.slice(0, cursor).lastIndexOf("\n") + 1),
    MOVE_END: () => move(control ? value.length : `${value}\n`.indexOf("\n", cursor)),
  };
  const command = commands[(control && WITH_CONTROL[key]) || key];
  command?.();
  return command !== undefined;
}
