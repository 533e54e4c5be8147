import { spawnSync } from "node:child_process";
import { expect, it, vi } from "vitest";
import { LocalHost } from "../../../stacks/targets/local-host.ts";
import { declareRemoteCommand } from "../../../stacks/targets/remote-command.ts";
import { runWithMocks } from "../../support/pulumi-mocks.ts";

/** More than a pipe holds, so the sender notices a command that leaves it unread. */
const input = Buffer.alloc(2 ** 22);
const connection = { host: "host.invalid", port: 22, user: "me", hostKey: "" };

it("reads all its input even where its line does not, and keeps the line's failure", async () => {
  vi.stubEnv("SSH_AUTH_SOCK", "");
  const withNoRuntime = new LocalHost().commandLines("/no/such/home").delete;
  expect(spawnSync("sh", ["-c", withNoRuntime], { input }).error).toMatchObject({ code: "EPIPE" });
  const { inputsOf } = await runWithMocks({}, () => [
    declareRemoteCommand("a", { create: "true", delete: withNoRuntime }, connection, {}).id,
    declareRemoteCommand("b", { create: "(exit 3)" }, connection, {}).id,
  ]);
  const [quiet, failing] = [true, false].map((deletes) =>
    inputsOf("Command").find((inputs) => "delete" in inputs === deletes),
  );
  for (const line of [quiet.create, quiet.delete]) {
    const { error, status } = spawnSync("sh", ["-c", line], { input });
    expect([error, status]).toEqual([undefined, 0]);
  }
  expect(spawnSync("sh", ["-c", failing.create]).status).toBe(3);
});
