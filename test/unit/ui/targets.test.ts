import fc from "fast-check";
import { expect, test } from "vitest";
import { RefTable } from "../../../runtime/actions/ui/refs.ts";
import { readScreen } from "../../../runtime/actions/ui/screen.ts";
import { tapPoint } from "../../../runtime/actions/ui/tap-point.ts";
import { findTarget, hasText } from "../../../runtime/actions/ui/targets.ts";
import { box, button, dump, field, label, list, view, windows } from "./dumps.ts";

/** Looks at `seen`, and then aims at `now`. Gives the row that is hit, or the error's code. */
function aim(seen, now, target, want?) {
  const refs = new RefTable();
  refs.assign(readScreen(seen));
  try {
    return findTarget(readScreen(now), refs, target, want).bounds.top / 100;
  } catch (error) {
    return error.code;
  }
}

const people = (names, row = {}) =>
  dump(list(...names.map((name, y) => view({ y, ...row }, label(name, y), button("Delete", y)))));

test("a ref survives a layout shift", () => {
  const before = dump(label("Log in", 0), field("", 1), button("Go", 2));
  const after = dump(label("Wrong!", 0), label("Log in", 1), field("ann", 2), button("Go", 3));
  expect([aim(before, after, "@e1"), aim(before, after, "@e2")]).toEqual([2, 3]);
});

test("a row's button is found in that row or not at all, however the list changes", () => {
  const names = fc.shuffledSubarray(["Item 1", "Item 2", "Item 3", "Ann", "Bob"], { minLength: 1 });
  fc.assert(
    fc.property(names, names, fc.nat(), fc.boolean(), (before, after, pick, clickable) => {
      const index = pick % before.length;
      const ref = `@e${clickable ? 3 + index * 2 : 2 + index}`;
      const row = after.indexOf(before[index]);
      const hit = aim(people(before, { clickable }), people(after, { clickable }), ref);
      expect(hit).toBe(row < 0 ? "REF_STALE" : row);
    }),
  );
});

test("the OK of one dialog is not the OK of the next, but a counter may count", () => {
  const dialog = (text) => dump(label(text, 0), button("OK", 1), button("Cancel", 2));
  expect(aim(dialog("Save it?"), dialog("Erase all?"), "@e1")).toBe("REF_STALE");
  expect(aim(dialog("Count: 9"), dialog("Count: 10"), "@e1")).toBe(1);
});

test("twins are told apart by their labels, or else refused once their number changes", () => {
  const form = (y) =>
    dump(label("Name", y), field("", y + 1), label("City", y + 2), field("", y + 3));
  expect(aim(form(0), form(1), "@e2")).toBe(4);
  const icons = (...rows) => dump(...rows.map((y) => button("", y)));
  expect(aim(icons(0, 1), icons(3, 4), "@e2")).toBe(4);
  expect(aim(icons(0, 1), icons(0, 1, 2), "@e2")).toBe("TARGET_AMBIGUOUS");
  expect(aim(icons(0, 1), icons(1), "@e1")).toBe("TARGET_AMBIGUOUS");
  expect(aim(icons(0, 1), icons(0, 1), "@e7")).toBe("REF_STALE");
});

test("a text names a control only if it is whole and unique", () => {
  const xml = dump(
    ...[label("Sign in", 0), button("Sign\u00a0In", 1), button("Don’t Save", 2)],
    ...[button("Edit", 3), button("Edit", 4), label("Email", 5), field("", 6)],
  );
  const targets = ["sign in", "don't save", "Save", "Edit"];
  expect(targets.map((text) => aim(xml, xml, text))).toEqual([
    1,
    2,
    "TARGET_NOT_FOUND",
    "TARGET_AMBIGUOUS",
  ]);
  expect(aim(xml, xml, "Email", "field")).toBe(6);
  expect(() => findTarget(readScreen(xml), new RefTable(), "Edit")).toThrow(
    /@e3 button Edit.*\n.*@e4/,
  );
});

test("waiting for a text takes whole words", () => {
  const screen = readScreen(dump(label("Item 42, sold", 0), label("已关闭蓝牙", 1)));
  expect(["item 42", "Item 4", "关闭"].map((text) => hasText(screen, text))).toEqual([
    true,
    false,
    true,
  ]);
});

test("a tap avoids a control in the middle of its target, and refuses a covered one", () => {
  const inner = button("Like", 0, { bounds: "[400,0][600,100]" });
  const screen = readScreen(dump(view({ clickable: true, text: "Post" }, inner)));
  expect(tapPoint(screen, screen.elements[0])).toEqual({ x: 300, y: 50 });
  const typing = readScreen(
    windows(box(button("Send", 15)), view({ bounds: "[0,1200][1000,2000]" })),
  );
  expect(() => tapPoint(typing, typing.elements[0])).toThrow(/covers/);
});

test("each button of a list of thousands keeps its ref when the rows are turned round", () => {
  const names = Array.from({ length: 2000 }, (_, index) => `Item ${index}`);
  const refs = new RefTable();
  const refsOn = (rows) =>
    refs.assign(readScreen(people(rows))).elements.flatMap((it) => it.ref ?? []);
  const [listRef, ...buttons] = refsOn(names);
  expect(new Set(buttons).size).toBe(2000);
  expect(refsOn(names.toReversed())).toEqual([listRef, ...buttons.toReversed()]);
});
