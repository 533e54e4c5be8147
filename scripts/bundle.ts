// Compiles the source into dist/.
import { build, type BuildOptions } from "esbuild";
import { fs, glob, path } from "zx";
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
  // Pulumi's packages must exist once in a program, ssh2 has a native part, and freestyle is an
  // optional peer. The rest is bundled, which starts faster.
  external: ["@pulumi/*", "ssh2", "freestyle"],
  metafile: true,
};

/** The viewer's files by name. They travel inside the server. */
async function buildViewer(): Promise<Record<string, string>> {
  const { outputFiles } = await build({
    absWorkingDir: packagePath(),
    entryPoints: [
      { in: "runtime/viewer/main.ts", out: "viewer" },
      ...["viewer.css", "vnc.html", "icon.svg"].map((name) => `runtime/viewer/${name}`),
    ],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    banner: {
      js: "/* Includes noVNC, (C) The noVNC authors, under MPL-2.0: https://github.com/novnc/noVNC */",
    },
  });
  return Object.fromEntries(outputFiles.map((file) => [path.basename(file.path), file.text]));
}

const results = await Promise.all([
  build({
    ...common,
    entryPoints: { droidkiln: "scripts/droidkiln.ts" },
    splitting: true,
    chunkNames: "chunk-[hash]",
  }),
  build({ ...common, entryPoints: { index: "stacks/index.ts", program: "stacks/program.ts" } }),
  build({ ...common, entryPoints: { follow: "stacks/targets/follow.ts" } }),
  // Providers and the builder's driver are loaded or started by their file names.
  build({
    ...common,
    entryPoints: {
      ...Object.fromEntries(
        ["aws", "freestyle", "gcp"].map((name) => [name, `stacks/providers/${name}/index.ts`]),
      ),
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
    ],
    external: [],
    outExtension: { ".js": ".mjs" },
    define: { VIEWER_FILES: JSON.stringify(JSON.stringify(await buildViewer())) },
  }),
]);

const written = results.flatMap(({ metafile }) => Object.keys(metafile?.outputs ?? {}));
for (const stale of await glob("dist/chunk-*.js", { cwd: packagePath(), ignore: written }))
  await fs.remove(packagePath(stale));
