// A warm start up to adb's first answer, against QEMU's -loadvm of the same guest.
import { $, fs, path } from "zx";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { readWarmRecord } from "../../runtime/engines/warm-state.ts";
import type { Child } from "../../runtime/host/child.ts";
import { busyGuest, firstAnswer, report } from "./busy-guest.ts";
import { droidkiln } from "./command-line.ts";
import type { Row } from "./row.ts";

const start: Row = async function* (options) {
  const guest = await busyGuest(options);
  const [home, clone] = [path.join(options.scratch, "home"), path.join(options.scratch, "clone")];
  // Copying its disk is not counted against the baseline. Each -loadvm undoes the last one's writes.
  const copy = path.join(options.scratch, "copy");
  await guest.copyForLoadVm(copy);
  await $`sync --file-system ${copy}`;

  const began = performance.now();
  await droidkiln(home, "start", guest.image);
  const commandUntilReadyMs = Math.round(performance.now() - began);
  await droidkiln(home, "stop");

  let engine: Child | undefined;
  yield {
    name: "start",
    reset: () => fs.remove(clone),
    async ours() {
      await deriveMachine(guest.image, clone, "refer", { start: "warm", disposable: true });
      const restore = (await readWarmRecord(clone))?.fit;
      const running = await RunningMachine.launch(clone, { report, restore });
      engine = running.engine.child;
      await running.engine.restore();
      await firstAnswer(running.guest);
    },
    baseline: async () => (engine = await guest.loadVm(copy)),
    async check() {
      engine?.process.kill("SIGTERM");
      await engine?.exited;
    },
    notes: () => ({ guestMib: guest.guestMib, commandUntilReadyMs }),
  };
};

export default start;
