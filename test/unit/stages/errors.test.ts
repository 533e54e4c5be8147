import { chmod, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { dockerFailure } from "../../../runtime/container/docker.ts";
import { withLock } from "../../../runtime/host/file-lock.ts";
import { run } from "../../../runtime/host/run.ts";
import { DroidkilnError, reportOf } from "../../../schemas/errors.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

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

it("does not wait for a lock on a file system that has none", async () => {
  const folder = writeFiles(scratchFolder(), { flock: "#!/bin/sh\nexit 71\n" });
  await chmod(join(folder, "flock"), 0o755);
  vi.stubEnv("PATH", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const locking = withLock(join(folder, "a.lock"), { timeoutMs: 1000 }, async () => undefined);
  await expect(locking).rejects.toThrow("a.lock cannot be locked");
});
