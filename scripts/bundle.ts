// Compiles the source into dist/.
import { build, type BuildOptions } from "esbuild";
import { fs, glob } from "zx";
import { packagePath } from "../schemas/package-root.ts";

const common: BuildOptions = {
  absWorkingDir: packagePath(),
  outdir: "dist",
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
  // Pulumi's packages must exist once in a program, and ssh2 has a native part. The rest is
  // bundled, which starts faster.
  external: ["@pulumi/*", "ssh2"],
  metafile: true,
};

const results = await Promise.all([
  build({
    ...common,
    entryPoints: { droidkiln: "scripts/droidkiln.ts" },
    splitting: true,
    chunkNames: "chunk-[hash]",
  }),
  build({ ...common, entryPoints: { index: "stacks/index.ts", program: "stacks/program.ts" } }),
  // These are copied to build hosts and into images, so each is one file that needs only Node.
  build({
    ...common,
    entryPoints: [
      "runtime/inspect.ts",
      { in: "runtime/main.ts", out: "runtime" },
      { in: "runtime/server/main.ts", out: "server" },
    ],
    external: [],
    outExtension: { ".js": ".mjs" },
  }),
]);

const written = results.flatMap(({ metafile }) => Object.keys(metafile?.outputs ?? {}));
for (const stale of await glob("dist/chunk-*.js", { cwd: packagePath(), ignore: written }))
  await fs.remove(packagePath(stale));
