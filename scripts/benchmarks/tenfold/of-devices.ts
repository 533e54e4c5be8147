// The commands that need running devices.
import { droidkiln } from "../command-line.ts";
import type { Case } from "./case.ts";

/** The caller stops the devices of `home`. */
export function deviceCases(home: string, image: string): Case[] {
  let running = 0;
  async function haveRunning(count: number): Promise<void> {
    if (count < running) await droidkiln(home, "stop", "--all");
    if (count < running) running = 0;
    while (running < count) await droidkiln(home, "start", image, "--name", `phone-${++running}`);
  }
  let logged = 0;
  return [
    {
      name: "logcat, lines",
      usual: 100,
      async prepare(count) {
        await haveRunning(1);
        const fill = `for n in $(seq ${logged + 1} ${count}); do log -t bench "line $n"; done`;
        if (logged < count) await droidkiln(home, "shell", "--timeout-ms", "600000", fill);
        logged = Math.max(logged, count);
        const args = ["logcat", "--tag", "bench", "--lines", String(count)];
        return { home, args, prints: `line ${logged - count + 1}\n` };
      },
    },
    {
      name: "devices, devices",
      usual: 1,
      async prepare(count) {
        await haveRunning(count);
        return { home, args: ["devices"], prints: `phone-${count} ` };
      },
    },
  ];
}
