import { existsSync, readdirSync, readFileSync } from "node:fs";
import { XMLParser } from "fast-xml-parser";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { observeDump } from "../../../runtime/actions/ui/observation.ts";
import { RefTable } from "../../../runtime/actions/ui/refs.ts";
import { readScreen } from "../../../runtime/actions/ui/screen.ts";
import { findTarget } from "../../../runtime/actions/ui/targets.ts";
import { median } from "../../../scripts/benchmarks/statistics.ts";

const folder = "../shared/corpus/device/ui";
const files = existsSync(folder) ? readdirSync(folder) : [];
const read = (file) => readFileSync(`${folder}/${file}`, "utf8");

/** Every view's attributes, by another parser than the product's. */
function viewsOf(file) {
  const options = { preserveOrder: true, ignoreAttributes: false, attributeNamePrefix: "" };
  const parser = new XMLParser({ ...options, htmlEntities: true, maxNestedTags: 1000 });
  const flatten = ({ ":@": attributes = {}, ...tag }) => [
    attributes,
    ...Object.values(tag).flatMap((inner) => (Array.isArray(inner) ? inner.flatMap(flatten) : [])),
  ];
  return parser.parse(read(file)).flatMap(flatten);
}

describe.skipIf(files.length === 0)("real dumps (skipped where there are none)", () => {
  test("the median observation is 195 tokens or fewer, and keeps 98% of short texts", () => {
    const texts = files.map((file) => observeDump(read(file)).text);
    expect(median(texts.map((text) => countTokens(text)))).toBeLessThanOrEqual(195);
    const kept = files.flatMap((file, index) => {
      const said = viewsOf(file).flatMap((it) => [it.text ?? "", it["content-desc"] ?? ""]);
      const short = said
        .map((text) => text.replace(/\s+/g, " ").trim())
        .filter((text) => text && text.length <= 80);
      return [...new Set(short)].map((text) => texts[index].includes(text));
    });
    expect(kept.filter(Boolean).length / kept.length).toBeGreaterThanOrEqual(0.98);
  });

  test.each(files)("%s: every control has a ref, which finds it again", (file) => {
    const abilities = ["clickable", "long-clickable", "checkable", "scrollable"];
    const controls = viewsOf(file).filter((it) => abilities.some((flag) => it[flag] === "true"));
    const shown = observeDump(read(file), { maxLines: 10_000 }).text.match(/^ *@e\d+ /gm) ?? [];
    expect(shown.length).toBeGreaterThanOrEqual(controls.length);

    const refs = new RefTable();
    const { elements } = refs.assign(readScreen(read(file)));
    const saved = new RefTable(JSON.parse(JSON.stringify(refs)));
    const again = readScreen(read(file));
    for (const [index, { ref, offScreen }] of elements.entries())
      if (ref && !offScreen) expect(findTarget(again, saved, ref)).toBe(again.elements[index]);
    expect(saved.assign(again).elements).toEqual(elements);
  });
});
