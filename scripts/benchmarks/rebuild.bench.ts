// A build after one changed setting, against the same build from nothing.
import { fs, path } from "zx";
import { droidkiln } from "./command-line.ts";
import type { Row } from "./row.ts";

const rebuild: Row = async function* ({ scratch, spec }) {
  const [changing, warm, cold] = [
    path.join(scratch, "spec.json"),
    path.join(scratch, "warm"),
    path.join(scratch, "cold"),
  ];
  await droidkiln(warm, "build", spec);
  let turn = 0;
  yield {
    name: "rebuild",
    async reset() {
      await fs.remove(cold);
      await fs.writeJson(changing, { extends: spec, settings: { global: { turn: ++turn } } });
    },
    ours: () => droidkiln(warm, "build", changing),
    baseline: () => droidkiln(cold, "build", changing),
  };
};

export default rebuild;
