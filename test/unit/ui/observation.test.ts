import fc from "fast-check";
import { expect, test } from "vitest";
import { observationOf, observeDump } from "../../../runtime/actions/ui/observation.ts";
import { RefTable } from "../../../runtime/actions/ui/refs.ts";
import { readScreen } from "../../../runtime/actions/ui/screen.ts";
import { box, button, dump, field, label, list, view } from "./dumps.ts";

const linesOf = (xml, options?) => observeDump(xml, options).text.split("\n").slice(1);

test("controls get refs, roles and states, and take up their captions", () => {
  const wifi = view({ class: "a.Switch", checkable: true, checked: true, y: 1 });
  const xml = dump(
    label("Settings", 0),
    list(view({ clickable: true, y: 1 }, label("Wi-Fi", 1), label("Home", 1), wifi)),
    button("Save", 2, { enabled: false }),
    button("", 3, { "resource-id": "shop:id/close" }),
    button("", 4),
    field("Ann", 5, { hint: "Name", focused: true }),
    field("City", 6, { hint: "City" }),
    view({ text: "Far below", bounds: "[0,0][0,0]" }),
  );
  expect(linesOf(xml)).toEqual([
    "Settings",
    "@e1 list",
    " @e2 button Wi-Fi | Home",
    "  @e3 switch at 500,150 [on]",
    "@e4 button Save [disabled]",
    "@e5 button #close",
    "@e6 button at 500,450",
    '@e7 field Name | "Ann" [focused]',
    "@e8 field City",
    "[off screen, from here on]",
    "Far below",
  ]);
});

test("a password is in no form of the observation", () => {
  const secret = { password: true, "content-desc": "hunter2, Password" };
  const observation = observeDump(dump(field("hunter2", 0, secret)), { elements: true });
  expect(JSON.stringify(observation)).not.toContain("hunter2");
  expect(observation.text).toContain('password "*******"');
});

test("a cut is announced", () => {
  const xml = dump(...[0, 1, 2, 3].map((y) => label(`Line ${y}`, y)));
  expect(observeDump(xml, { maxLines: 2 }).cut).toBe(true);
  expect(linesOf(xml, { maxLines: 2 }).at(-1)).toMatch(/^\[2 more lines cut/);
});

test("whatever an app says stays on its line and passes for no ref", () => {
  const pieces = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "@e9 button", "["));
  fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      const lines = linesOf(dump(label(`${parts.join("")}x`, 0), button("OK", 1)));
      expect(lines).toHaveLength(2);
      expect(lines[0]).not.toMatch(/^\s*(@e\d|\[)/);
    }),
  );
});

test("only what changed is told", () => {
  const refs = new RefTable();
  const rest = [button("Pay", 1), button("Back", 2), button("Help", 3)];
  const look = (total) => refs.assign(readScreen(dump(label(total, 0), ...rest)));
  const since = look("Total 3");
  expect(observationOf(look("Total 4"), { since }).text).toMatch(/\n- Total 3\n\+ Total 4$/);
  expect(observationOf(look("Total 3"), { since }).text).toMatch(/\[no change\]$/);
});

test("text around a dump is ignored; a broken or huge one is refused", () => {
  const xml = dump(label("Hi", 0));
  expect(linesOf(`\uFEFF<?xml version='1.0'?>${xml}UI hierchary dumped to: /dev/tty`)).toEqual([
    "Hi",
  ]);
  expect(linesOf(xml.replace("Hi", "a&#0;b&#55357;"))).toHaveLength(1);
  expect(() => observeDump("ERROR: could not get idle state.")).toThrow(/no <hierarchy>/);
  fc.assert(
    fc.property(fc.nat(xml.length - 1), (length) => {
      expect(() => observeDump(xml.slice(0, length))).toThrow(/no whole dump/);
    }),
  );
  const nested = (depth) =>
    Array.from({ length: depth }).reduce((inner) => box(inner), label("Deep", 0));
  expect(linesOf(dump(nested(590)))).toEqual(["Deep"]);
  expect(() => observeDump(dump(nested(700)))).toThrow(/limit on depth/);
});
