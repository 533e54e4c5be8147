import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../runtime/client/index.ts";
import { emulatorImage, serve } from "../unit/server/support.ts";

const [ACTIONS, WARM_UP] = [10_000, 2000];

function usageOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return {
    mib: Number(/^VmRSS:\s*(\d+)/m.exec(status)[1]) / 1024,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    children: readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"),
  };
}

test("a server takes 10,000 actions in flat memory, and leaks no process or descriptor", async () => {
  const server = await serve(await emulatorImage());
  await server.reaches("ready");
  const device = connect({ url: server.url, token: server.token() });
  await device.setup();
  await device.launch("com.android.settings");
  const steps = [
    ...Array(10).fill(() => device.observe()),
    ...Array(5).fill(() => device.tap({ x: 0, y: 0, report: "nothing" })),
    () => device.key({ key: "volume_up", report: "nothing" }),
    () => device.clipboard("text"),
    () => device.shell("true"),
    () =>
      expect(device.tap("Nothing says this")).rejects.toMatchObject({ code: "TARGET_NOT_FOUND" }),
    () => expect(device.call("tap", { z: 1 })).rejects.toMatchObject({ code: "BAD_ARGUMENTS" }),
  ];
  let early;
  for (let done = 0; done < ACTIONS; done++) {
    if (done === WARM_UP) early = usageOf(server.child.pid);
    await steps[done % steps.length]();
  }
  const late = usageOf(server.child.pid);
  expect(late.children).toBe(early.children);
  expect(late.descriptors).toBeLessThanOrEqual(early.descriptors + 2);
  expect(late.mib, `from ${early.mib} MiB`).toBeLessThan(early.mib + 32);
});
