import { writeFile } from "node:fs/promises";
import { expect, it } from "vitest";
import { dockerFailure } from "../../../runtime/container/docker.ts";
import { run } from "../../../runtime/host/run.ts";
import { DroidkilnError, reportOf } from "../../../schemas/errors.ts";

it("tells a full disk in Node's, a program's and Docker's words, and not a guest's", async () => {
  const failures = [
    await writeFile("/dev/full", "x").catch((error) => error),
    await run("cp", [import.meta.filename, "/dev/full"]).catch((error) => error),
    dockerFailure("commit", "Error response from daemon: write /a: no space left on device"),
    new DroidkilnError("GUEST_COMMAND_FAILED", "cp: No space left on device", "Raise `disk`."),
  ];
  expect(failures.map(reportOf)).toMatchObject([
    { code: "DISK_FULL", hint: expect.stringContaining("DROIDKILN_HOME") },
    { code: "DISK_FULL", hint: expect.stringContaining("DROIDKILN_HOME") },
    { code: "DISK_FULL", hint: expect.stringContaining("data-root") },
    { code: "GUEST_COMMAND_FAILED" },
  ]);
});
