// Proportional memory for each of ten idle devices, servers included, against ten QEMUs by -loadvm.
import { fs, path, sleep } from "zx";
import type { Child } from "../../runtime/host/child.ts";
import { readServerRecord } from "../../runtime/server/state-files.ts";
import type { Listed } from "../commands/devices.ts";
import { busyGuest, firstAnswer } from "./busy-guest.ts";
import { droidkiln } from "./command-line.ts";
import type { Row, Rules } from "./row.ts";

export const rules: Rules = { turns: 1 };

const DEVICES = 10;
const IDLE_MS = 15_000;

/** Of a process and its children. */
async function proportionalMib(pid = 0): Promise<number> {
  const rollup = await fs.readFile(`/proc/${pid}/smaps_rollup`, "utf8");
  const children = await fs.readFile(`/proc/${pid}/task/${pid}/children`, "utf8");
  const theirs = await Promise.all((children.match(/\d+/g) ?? []).map(Number).map(proportionalMib));
  return theirs.reduce((a, b) => a + b, Number(/^Pss:\s*(\d+)/m.exec(rollup)?.[1]) / 1024);
}

async function meanWhenIdle(pids: (number | undefined)[]): Promise<number> {
  await sleep(IDLE_MS);
  const sizes = await Promise.all(pids.map((pid) => proportionalMib(pid)));
  return sizes.reduce((a, b) => a + b) / sizes.length;
}

const memory: Row = async function* (options) {
  const { scratch, scale } = options;
  const guest = await busyGuest(options);
  const [home, copies] = [path.join(scratch, "home"), path.join(scratch, "copies")];
  const devices = Math.max(2, Math.round(DEVICES * scale));

  async function ours(): Promise<number> {
    const listed = await droidkiln<Listed[]>(home, "start", guest.image, "--count", `${devices}`);
    try {
      const records = listed.map(({ folder }) => readServerRecord(path.join(folder, "state")));
      return await meanWhenIdle((await Promise.all(records)).map((record) => record?.pid));
    } finally {
      await droidkiln(home, "stop", "--all");
    }
  }

  async function baseline(): Promise<number> {
    const engines: Child[] = [];
    try {
      while (engines.length < devices) {
        const folder = path.join(copies, `${engines.length}`);
        await guest.copyForLoadVm(folder);
        const loaded = await guest.loadVm(folder);
        engines.push(loaded.child);
        await firstAnswer(loaded.guest);
      }
      return await meanWhenIdle(engines.map((engine) => engine.process.pid));
    } finally {
      for (const engine of engines) engine.process.kill("SIGKILL");
      await Promise.all(engines.map((engine) => engine.exited));
      await fs.remove(copies);
    }
  }

  yield {
    name: "memory",
    unit: "MiB",
    weigh: (side) => ({ ours, baseline })[side](),
    notes: () => ({ guestMib: guest.guestMib, devices }),
  };
};

export default memory;
