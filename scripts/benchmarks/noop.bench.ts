// A build with nothing changed, against an empty Pulumi program.
import { $, fs, path, YAML } from "zx";
import { packagePath } from "../../schemas/package-root.ts";
import { droidkiln } from "./command-line.ts";
import type { Row, Rules } from "./row.ts";

export const rules: Rules = { turns: 9 };

const noop: Row = async function* ({ scratch, spec }) {
  const home = path.join(scratch, "home");
  const env = {
    ...process.env,
    DROIDKILN_HOME: home,
    PULUMI_BACKEND_URL: `file://${scratch}`,
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
  const { runtime } = YAML.parse(await fs.readFile(packagePath("Pulumi.yaml"), "utf8")) as {
    runtime: unknown;
  };
  async function project(name: string, main: string): Promise<() => Promise<unknown>> {
    const cwd = path.join(scratch, name);
    await fs.outputJson(path.join(cwd, "Pulumi.json"), { name, runtime, main });
    const run = $({ cwd, env, quiet: true });
    await run`pulumi stack init bench`;
    await run`pulumi config set droidkiln:spec ${spec}`;
    await run`pulumi up --yes --skip-preview`;
    return () => run`pulumi up --yes --skip-preview --expect-no-changes`;
  }

  await fs.symlink(packagePath("node_modules"), path.join(scratch, "node_modules"));
  await fs.outputFile(path.join(scratch, "empty/program.mjs"), 'import "@pulumi/pulumi";\n');
  const baseline = await project("empty", "program.mjs");
  yield {
    name: "noop",
    ours: await project("image", packagePath("dist/program.js")),
    baseline,
  };

  const build = (): Promise<unknown> => droidkiln(home, "build", spec);
  await build();
  yield { name: "noop, droidkiln build", ours: build, baseline };
};

export default noop;
