// Each command with ten times its usual input, against the usual. Under 0.1, it is worse than linear.
import type { AddressInfo } from "node:net";
import { path } from "zx";
import { droidkiln, type Built } from "./command-line.ts";
import { filesIn, startMirror } from "./mirror.ts";
import type { Row, Rules } from "./row.ts";
import { contestOf } from "./tenfold/case.ts";
import { deviceCases } from "./tenfold/of-devices.ts";
import { fileCases } from "./tenfold/of-files.ts";
import { imageCases } from "./tenfold/of-images.ts";

// Each turn has several runs. With the usual size first, devices need only be added.
export const rules: Rules = { turns: 1, baselineFirst: true, worstCounts: true };

const tenfold: Row = async function* ({ scratch, scale, spec }) {
  const home = path.join(scratch, "home");
  const server = await startMirror(filesIn(scratch), Infinity);
  const mirror = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    for (const it of await fileCases(scratch, spec, mirror)) yield contestOf(it, scale);
    const { location } = await droidkiln<Built>(home, "build", spec);
    for (const it of imageCases(scratch, location)) yield contestOf(it, scale);
    // A hundred guests would not fit.
    for (const it of deviceCases(home, location)) yield contestOf(it, Math.min(scale, 1));
  } finally {
    server.close();
    await droidkiln(home, "stop", "--all");
  }
};

export default tenfold;
