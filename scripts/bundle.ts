// Compiles the source into dist/.
import { build, type BuildOptions } from "esbuild";
import { fs, glob, path } from "zx";
import { packagePath } from "../schemas/package-root.ts";
import { bundleEntry } from "./bundle/entry.ts";
import { compiledValidators } from "./bundle/validators.ts";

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
  // Pulumi's packages must exist once in a program, ssh2 has a native part, and freestyle is an
  // optional peer. The rest is bundled, which starts faster.
  external: ["@pulumi/*", "ssh2", "freestyle"],
  metafile: true,
  plugins: [compiledValidators],
};

/** A page's files by name, as the source of a JSON string. They travel inside what serves them. */
async function buildPage(name: string, html: string, notice = ""): Promise<string> {
  const { outputFiles } = await build({
    absWorkingDir: packagePath(),
    entryPoints: [
      { in: `runtime/${name}/main.ts`, out: name },
      ...[`runtime/${name}/${name}.css`, `runtime/${name}/${html}`, "runtime/viewer/icon.svg"],
    ],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    banner: { js: notice },
  });
  const files = outputFiles.map((file) => [path.basename(file.path), file.text]);
  return JSON.stringify(JSON.stringify(Object.fromEntries(files)));
}

const NOVNC =
  "/* Includes noVNC, (C) The noVNC authors, under MPL-2.0: https://github.com/novnc/noVNC */";

const results = await Promise.all([
  build({
    ...common,
    entryPoints: { droidkiln: "scripts/droidkiln.ts" },
    define: { WALL_FILES: await buildPage("wall", "wall.html") },
    splitting: true,
    chunkNames: "chunk-[hash]",
  }),
  build({
    ...common,
    entryPoints: { index: "stacks/index.ts", program: "stacks/program.ts" },
    splitting: true,
    chunkNames: "chunk-[hash]",
  }),
  build({ ...common, entryPoints: { follow: "stacks/targets/follow.ts" } }),
  // Providers and the builder's driver are loaded or started by their file names.
  build({
    ...common,
    entryPoints: {
      ...Object.fromEntries(
        ["aws", "freestyle", "gcp"].map((name) => [name, `stacks/providers/${name}/index.ts`]),
      ),
      kubernetes: "stacks/kubernetes/index.ts",
      "kubernetes-rollout": "stacks/kubernetes/cluster/main.ts",
      qcow2: "scripts/providers/qcow2.ts",
      "provider-call": "stacks/providers/provider-call.ts",
      "vm-builder": "scripts/build/vm/main.ts",
    },
  }),
  build({
    ...common,
    entryPoints: { client: "runtime/client/index.ts", local: "runtime/client/local.ts" },
    splitting: true,
    chunkNames: "chunk-[hash]",
    // The client runs in browsers too, so it imports nothing of Node until that is needed.
    banner: { js: "const require = (name) => process.getBuiltinModule(name);" },
  }),
  // These are copied to build hosts and into images, so each is one file that needs only Node.
  build({
    ...common,
    entryPoints: [
      "runtime/inspect.ts",
      { in: "runtime/main.ts", out: "runtime" },
      { in: "runtime/server/main.ts", out: "server" },
      { in: "runtime/fleet/main.ts", out: "fleet" },
    ],
    external: [],
    outExtension: { ".js": ".mjs" },
    define: { VIEWER_FILES: await buildPage("viewer", "vnc.html", NOVNC) },
  }),
]);

await bundleEntry(common, results[0].metafile);

const written = results.flatMap(({ metafile }) => Object.keys(metafile?.outputs ?? {}));
for (const stale of await glob("dist/chunk-*.js", { cwd: packagePath(), ignore: written }))
  await fs.remove(packagePath(stale));
