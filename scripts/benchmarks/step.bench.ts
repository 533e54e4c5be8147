// An agent's step, observe and tap: through MCP, against the same by `adb` commands.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { fs } from "zx";
import { agentBench, CLI } from "./agent-bench.ts";
import { droidkiln } from "./command-line.ts";
import type { Row } from "./row.ts";

const APP = "com.android.settings";
const STEPS = 30;
/** Until then, much of the time goes to Node's optimizing compiler. */
const WARM_UP_STEPS = 200;
/** A clock tick of /proc. */
const TICK_MS = 10;
const CONTROL = /clickable="true"[^>]*bounds="\[(\d+),(\d+)\]\[(\d+),(\d+)\]"/;

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** Of each process, and of the children that it has waited for. */
async function cpuMs(pids: number[]): Promise<number[]> {
  const stats = await Promise.all(pids.map((pid) => fs.readFile(`/proc/${pid}/stat`, "utf8")));
  const fields = stats.map((stat) => stat.replace(/^.*\) /s, "").split(" "));
  return fields.map((each) => sum(each.slice(11, 15).map(Number)) * TICK_MS);
}

async function stepByMcp(agent: Client): Promise<void> {
  const call = async (name: string, args: Record<string, unknown>): Promise<string> => {
    const { content, isError } = await agent.callTool({ name, arguments: args });
    const [{ text }] = content as [{ text: string }];
    if (isError) throw new Error(text);
    return text;
  };
  const [target] = /@e\d+/.exec(await call("observe", {})) ?? [];
  if (!target) throw new Error("The screen has no control.");
  await call("tap", { target, report: "nothing" });
}

async function stepByAdb(env: NodeJS.ProcessEnv): Promise<void> {
  const adb = (...words: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)("adb", words, { env });
  const { stdout } = await adb("exec-out", "uiautomator", "dump", "/dev/tty");
  const [, left, top, right, bottom] = CONTROL.exec(stdout) ?? [];
  if (!left) throw new Error(`The dump has no control: ${stdout.slice(0, 200)}`);
  const middle = (a = "", b = ""): string => String((Number(a) + Number(b)) >> 1);
  await adb("shell", "input", "tap", middle(left, right), middle(top, bottom));
}

const step: Row = async function* (options) {
  const bench = await agentBench(options);
  const { home, env } = bench;
  const agent = new Client({ name: "benchmark", version: "1" });
  try {
    // A device has room for one reader of its tree, so each side has its own.
    const server = await bench.start("ours");
    await bench.start("plain");
    await droidkiln(home, "setup", "--remove", "--device", "plain");
    for (const name of ["ours", "plain"])
      await droidkiln(home, "launch", APP, "--report", "nothing", "--device", name);
    const { pid: adbServer } = await bench.attach("plain");
    const args = [CLI, "mcp", "--device", "ours"];
    const transport = new StdioClientTransport({ command: process.execPath, args, env });
    await agent.connect(transport);

    const sides = {
      ours: { step: () => stepByMcp(agent), pids: [process.pid, transport.pid ?? 0, server] },
      baseline: { step: () => stepByAdb(env), pids: [process.pid, adbServer] },
    };
    const steps = Math.ceil(STEPS * options.scale);
    for (let warmUp = 0; warmUp < WARM_UP_STEPS * options.scale; warmUp++) await sides.ours.step();
    await sides.baseline.step();
    const spent = { agentMs: 0, mcpMs: 0, serverMs: 0 };
    // Time on the clock would include the guest's, so the host's side is told by its processor time.
    yield {
      name: "step",
      unit: "ms of the host's CPU",
      async weigh(side) {
        const before = await cpuMs(sides[side].pids);
        for (let done = 0; done < steps; done++) await sides[side].step();
        const after = await cpuMs(sides[side].pids);
        const each = after.map((ms, index) => (ms - (before[index] ?? 0)) / steps);
        const [agentMs = 0, mcpMs = 0, serverMs = 0] = each.map((ms) => Number(ms.toFixed(1)));
        if (side === "ours") Object.assign(spent, { agentMs, mcpMs, serverMs });
        return sum(each);
      },
      notes: () => spent,
    };
    yield {
      name: "step, with the guest's time",
      ours: sides.ours.step,
      baseline: sides.baseline.step,
    };
  } finally {
    await agent.close();
    await bench.close();
  }
};

export default step;
