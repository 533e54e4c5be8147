import { mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stateHandlers } from "../../../runtime/actions/handlers/state.ts";
import { wake } from "../../../runtime/android/wake.ts";
import { readWarmRecord } from "../../../runtime/engines/warm-state.ts";
import { finishReplacement, replaceFolder } from "../../../runtime/host/replace-folder.ts";
import { Checkpoints } from "../../../runtime/server/checkpoints.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

describe("a folder's replacement", () => {
  const outcome = (root: string) => [readdirSync(root), readFileSync(join(root, "a/file"), "utf8")];

  it.each([
    ["while the new one is written", { "a/file": "old", "a~draft/file": "ne" }, "old"],
    ["once the new one is whole", { "a/file": "old", "a~whole/file": "new" }, "new"],
    ["while the old one is removed", { "a/other": "", "a~whole/file": "new" }, "new"],
    ["between the two", { "a~whole/file": "new" }, "new"],
  ])("leaves one whole folder after a kill %s", async (_, files, content) => {
    const root = writeFiles(scratchFolder(), files);
    await finishReplacement(join(root, "a"));
    expect(outcome(root)).toEqual([["a"], content]);
  });

  it("keeps the old one when the new one cannot be written", async () => {
    const root = writeFiles(scratchFolder(), { "a/file": "old" });
    const fill = async (draft: string) => {
      writeFiles(draft, { file: "ne" });
      throw new Error("No space left");
    };
    await expect(replaceFolder(join(root, "a"), true, fill)).rejects.toThrow("No space");
    expect(outcome(root)).toEqual([["a"], "old"]);
  });
});

it("finds checkpoints after a crash, and limits their number and names", async () => {
  const state = writeFiles(scratchFolder(), { "checkpoints/torn~draft/file": "" });
  for (let n = 0; n < 32; n++) mkdirSync(join(state, `checkpoints/c${n}`));
  renameSync(join(state, "checkpoints/c7"), join(state, "checkpoints/c7~whole"));
  const checkpoints = new Checkpoints({ state, persistent: true } as never);
  await checkpoints.open(true);
  expect(checkpoints.names).toHaveLength(32);
  checkpoints.requireRoomFor("c7");
  expect(() => checkpoints.requireRoomFor("more")).toThrow("the limit");
  expect(() => checkpoints.require("torn")).toThrow('no checkpoint "torn"');
  for (const name of ["..", "../machine", "a~whole", ""])
    expect(() => checkpoints.requireRoomFor(name)).toThrow("cannot name");
});

it.each([
  ["{", "damaged"],
  ["null", "damaged"],
  ['{"version":2}', "newer"],
])("takes the record %s as a reason to boot cold", async (text, reason) => {
  const folder = writeFiles(scratchFolder(), { "warm/state.json": text });
  expect((await readWarmRecord(folder))?.absent).toContain(reason);
});

describe("waking a guest without root", () => {
  async function wakeWith(
    facts: string,
    release: string,
    { rdrand = false, setsTime = true } = {},
  ) {
    const [commands, clock] = [[] as string[], { offset: -3600_000 }];
    const guest = {
      async shell(line: string) {
        if (!line.includes("EPOCH")) return { stdout: facts };
        if (setsTime) clock.offset = Number(/set-time (\d+)/.exec(line)[1]) - Date.now();
        return { stdout: `${(Date.now() + clock.offset) / 1000}\n` };
      },
      run: async () => release,
      async succeeds([program]: string[]) {
        commands.push(program);
        return program !== "grep" || rdrand;
      },
    };
    return { caveats: await wake(guest as never, false), commands };
  }
  const unbound = "/sys/bus/acpi/drivers/vmgenid/*:* /sys/bus/platform/drivers/vmgenid/*:*\n";

  it("reads from Android 9's kernel, so that it folds RDRAND in", async () => {
    const woken = await wakeWith(`4096\n${unbound}`, "4.19.110-android-x86_64", { rdrand: true });
    expect(woken).toEqual({ caveats: [], commands: ["grep", "dd"] });
  });

  it.each([
    ["an old generator with no RDRAND", `4096\n${unbound}`, "4.14.175", false],
    ["a new generator, which ignores RDRAND on a read", `256\n${unbound}`, "5.15.119", true],
  ])("admits that it cannot reseed %s", async (_, facts, release, rdrand) => {
    const { caveats } = await wakeWith(facts, release, { rdrand });
    expect(caveats).toEqual([expect.stringContaining("same random bytes")]);
  });

  it("admits that it cannot set the clock", async () => {
    const { caveats } = await wakeWith(`4096\n${unbound}`, "4.4.124", { setsTime: false });
    expect(caveats).toEqual([expect.stringContaining("clock")]);
  });
});

it("tells the caller of a reset why it was cold, and refuses a size with no unit", async () => {
  const facts = { coldReason: "of the CPU", caveats: [], checkpoints: [] };
  const handlers = stateHandlers({ facts, reset: async () => undefined } as never);
  expect((await handlers.reset({})).text).toMatch(/ It started cold, because of the CPU\.$/);
  await expect(handlers.resize({ size: "16" })).rejects.toMatchObject({ code: "BAD_ARGUMENTS" });
});
