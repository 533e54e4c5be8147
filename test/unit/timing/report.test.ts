import { readFileSync } from "node:fs";
import { join } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { expect, test } from "vitest";
import { median, percentile } from "../../../scripts/benchmarks/statistics.ts";
import { droidkiln, scratchFolder, writeFiles } from "../../support/project.ts";

const run = (subject, medianMs) =>
  JSON.stringify({
    ...{ version: 1, subject, host: "h", createdAt: "2027-01-01T00:00:00Z" },
    rows: [{ name: "observe", medianMs, p95Ms: 90, samplesMs: [medianMs] }],
  });

test("the median and p95 are those of the samples", () => {
  const samples = Array.from({ length: 20 }, (_, index) => 20 - index);
  expect([median(samples), percentile(samples, 0.95), percentile([7], 0.95)]).toEqual([
    10.5, 19, 7,
  ]);
});

test("two saved runs are compared and drawn", async () => {
  const cwd = writeFiles(scratchFolder(), {
    "new.json": run("<b> & co", 10),
    "old.json": run("a", 40),
  });
  const { stdout } = await droidkiln(
    ["bench", "--from=new.json", "--compare=old.json", "--chart=c.svg"],
    { cwd },
  );
  expect(stdout).toMatch(/observe +10 ms +90 ms +1 +40 ms +4\.00x faster/);
  const { svg } = new XMLParser({ ignoreAttributes: false }).parse(
    readFileSync(join(cwd, "c.svg")),
    true,
  );
  expect(Number(svg.circle[0]["@_cx"])).toBeLessThan(Number(svg.circle[1]["@_cx"]));
  expect(JSON.stringify(svg.text)).toContain("<b> & co");
});
