import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { init } from "../../../scripts/commands/init.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

const own = "name: shop\nsystem: android-x86-9\napps: [not-built-yet.apk]\n";

it("keeps the user's spec, and writes the project around it", async () => {
  const folder = writeFiles(scratchFolder(), { "device.yaml": own });
  const { json } = await init(folder, {});
  expect(json.files).toEqual(["Pulumi.yaml", "package.json"]);
  expect(readFileSync(join(folder, "device.yaml"), "utf8")).toBe(own);
});

it("writes nothing if --system asks for a new spec where there is one", async () => {
  const folder = writeFiles(scratchFolder(), { "device.yaml": own });
  await expect(init(folder, { system: "bliss-16" })).rejects.toThrow("device.yaml exists");
  expect(existsSync(join(folder, "Pulumi.yaml"))).toBe(false);
});
