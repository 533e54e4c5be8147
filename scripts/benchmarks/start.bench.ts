// A warm start up to adb's first answer, against QEMU's -loadvm of the same guest.
import { $, fs, path } from "zx";
import type { Guest } from "../../runtime/android/guest.ts";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { readWarmRecord } from "../../runtime/engines/warm-state.ts";
import { busyGuest, firstAnswer, report, type Loaded } from "./busy-guest.ts";
import { droidkiln } from "./command-line.ts";
import type { Contest, Row } from "./row.ts";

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

  async function restore(): Promise<Loaded> {
    await deriveMachine(guest.image, clone, "refer", { start: "warm", disposable: true });
    const { fit } = (await readWarmRecord(clone)) ?? {};
    const running = await RunningMachine.launch(clone, { report, restore: fit });
    await running.engine.restore();
    return { child: running.engine.child, guest: running.guest };
  }

  let latest: Loaded | undefined;
  const contest = (name: string, finish?: (guest: Guest) => Promise<void>): Contest => {
    const timed = (begin: () => Promise<Loaded>) => async (): Promise<void> => {
      latest = await begin();
      await finish?.(latest.guest);
    };
    return {
      name,
      reset: () => fs.remove(clone),
      ours: timed(restore),
      baseline: timed(() => guest.loadVm(copy)),
      async check() {
        if (latest) await firstAnswer(latest.guest);
        latest?.child.process.kill("SIGTERM");
        await latest?.child.exited;
      },
    };
  };
  yield {
    ...contest("start", firstAnswer),
    notes: () => ({ guestMib: guest.guestMib, commandUntilReadyMs }),
  };
  // Without KVM, both sides then wait alike while QEMU translates the guest's code anew.
  yield contest("start, until the guest runs");
};

export default start;
