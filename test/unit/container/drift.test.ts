import { expect, it } from "vitest";
import { buildSdkRepository } from "../../stand-in/sdk/build.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../../support/project.ts";

it("keeps the locked emulator when a new one is released, until an update is asked for", async () => {
  const prefix = "https://dl.google.com/android/repository/";
  const repository = `file://${await buildSdkRepository()}/`;
  const spec = { name: "a", system: "system-images;android-35;google_apis;x86_64" };
  const cwd = writeFiles(scratchFolder(), { "a.yaml": spec });
  const emulatorAfter = async (...flags: string[]) => {
    const args = ["lock", "a.yaml", `--mirror=${prefix}=${repository}`, ...flags];
    const { packages } = (await droidkilnJson(args, { cwd })).lock.sdk.resolved;
    return packages.find(({ path }) => path === "emulator").revision;
  };
  const earlier = `--mirror=${prefix}repository2-3.xml=${repository}repository2-3.older.xml`;
  expect(await emulatorAfter(earlier)).toBe("35.6.3");
  expect(await emulatorAfter()).toBe("35.6.3");
  expect(await emulatorAfter("--update")).toBe("37.1.11");
});
