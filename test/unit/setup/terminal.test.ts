import { expect, test } from "vitest";
import { runInForeground } from "../../../scripts/setup/terminal.ts";

test("a command's exit status and signal come back as a shell gives them", async () => {
  expect(await runInForeground(["sh", "-c", "exit 7"])).toBe(7);
  expect(await runInForeground(["sh", "-c", "kill -TERM $$"])).toBe(143);
  await expect(runInForeground(["no-such-program"])).rejects.toMatchObject({
    code: "PROGRAM_MISSING",
  });
});
