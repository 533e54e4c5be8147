import { expect, it, vi } from "vitest";
import { firstBoot } from "../../../runtime/provision/stages/first-boot.ts";

const { guest, commands } = vi.hoisted(() => {
  const commands: string[] = [];
  const run = async (words: string[]) => (commands.push(words.join(" ")), "35");
  return { commands, guest: { run, property: async () => "35" } };
});
vi.mock("../../../runtime/engines/machine-folder.ts", () => ({ deriveMachine() {} }));
vi.mock("../../../runtime/provision/stages/boot.ts", () => ({
  bootAndStop: (_context, work) => work({ guest }),
}));
vi.mock("../../../runtime/actions/tree/installation.ts", () => ({
  OLDEST_API: 26,
  installTreeServer: () => Promise.reject(new Error("as far as the install")),
}));

it("turns Android's install verifier off before its first install", async () => {
  const context = { outputOf: () => "", report() {} };
  await expect(firstBoot({ treeServer: [] }, context)).rejects.toThrow("as far as the install");
  expect(commands).toContain("settings put global verifier_verify_adb_installs 0");
});
