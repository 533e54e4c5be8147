// Remote commands of a user whose key is in an agent, as on most laptops.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "shlex";
import { expect, it, onTestFinished, vi } from "vitest";
import { run } from "../../runtime/host/run.ts";
import { declareCommand } from "../../stacks/components/commands.ts";
import { inlineStack } from "../support/inline-stack.ts";
import { scratchFolder } from "../support/project.ts";
import { makeKey, startSshd } from "../support/sshd.ts";

/** A login's agent. Returns the way to log out. */
async function logIn(keyFile: string) {
  const socket = join(await mkdtemp(join(tmpdir(), "agent-")), "socket");
  const agent = spawn("ssh-agent", ["-D", "-a", socket]);
  onTestFinished(() => void agent.kill());
  await expect.poll(() => existsSync(socket), { timeout: 20_000 }).toBe(true);
  vi.stubEnv("SSH_AUTH_SOCK", socket);
  await run("ssh-add", [keyFile]);
  return () => agent.kill() && once(agent, "exit");
}

it("go through the agent though a key file is refused, and are deleted in a later login", async () => {
  const [sshd, folder, { up, stack }] = [await startSshd(), scratchFolder(), await inlineStack()];
  onTestFinished(() => sshd.stop());
  await makeKey(join(folder, "unknown"));
  const { host, port, user, hostKey } = sshd;
  const journal = join(folder, "journal");
  const program = async () => {
    const privateKey = readFileSync(join(folder, "unknown"), "utf8");
    const agentSocketPath = process.env.SSH_AUTH_SOCK;
    const step = {
      ...{ create: `echo made >> ${quote(journal)}`, delete: `echo gone >> ${quote(journal)}` },
      connection: { host, port, user, hostKey, privateKey, agentSocketPath },
    };
    declareCommand("step", { ...step, request: {}, settled: false }, {});
  };

  const logOut = await logIn(sshd.privateKeyPath);
  await up(program);
  await logOut();
  await expect(up(program)).rejects.toThrow("unset SSH_AUTH_SOCK");
  await logIn(sshd.privateKeyPath);
  expect((await up(program)).changes).toEqual({ same: 2 });
  await stack.destroy();
  expect(readFileSync(journal, "utf8")).toBe("made\ngone\n");
});
