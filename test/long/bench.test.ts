import { join } from "node:path";
import { expect, test } from "vitest";
import { droidkilnJson, scratchFolder, sharedImage } from "../support/project.ts";

test("bench times an image, saves the run, and leaves no device", async () => {
  const [{ image }, out] = [await sharedImage(), join(scratchFolder(), "run.json")];
  const run = await droidkilnJson(["bench", image, "--boots=1", "--turns=3", `--out=${out}`]);
  expect(run.rows.map(({ name, samplesMs }) => `${name} ${samplesMs.length}`)).toEqual([
    ...["cold boot 1", "warm start 1", "reset 1"],
    ...["observe 3", "screenshot 3", "tap to settled 3", "agent step 3"],
  ]);
  expect(await droidkilnJson(["bench", `--from=${out}`])).toEqual(run);
  expect(JSON.stringify(await droidkilnJson(["devices"]))).not.toContain("bench-");
});
