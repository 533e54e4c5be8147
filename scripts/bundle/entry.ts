// Builds the installed command. Node's loader of ES modules alone costs a third of a bare start, and
// each chunk adds to it, so all that an action needs is CommonJS: one file, and a second with the
// handlers, for a device that has no server. The rest stays in chunks.
import { build, type BuildOptions, type Metafile, type Plugin } from "esbuild";
import { path } from "zx";
import { packagePath } from "../../schemas/package-root.ts";

/** Imported on demand, but small, and needed by everyday actions. */
const INLINED = /\/(output|addresses|token)\.ts$/;
const HANDLERS = { out: "adb", in: packagePath("runtime/client/adb.ts") };

function importsFrom({ outputs }: Metafile): Plugin {
  const chunks = new Map(
    Object.entries(outputs).map(([file, { entryPoint = "" }]) => [packagePath(entryPoint), file]),
  );
  return {
    name: "chunks",
    setup(plugin) {
      plugin.onResolve({ filter: /\.ts$/ }, ({ kind, resolveDir, path: wanted }) => {
        if (kind !== "dynamic-import" || INLINED.test(wanted)) return undefined;
        const file = path.resolve(resolveDir, wanted);
        if (file === HANDLERS.in) return { path: HANDLERS.out, namespace: "required" };
        const chunk = chunks.get(file);
        return chunk ? { path: `./${path.basename(chunk)}`, external: true } : undefined;
      });
      // An `import()` that stays in the output would go through the loader of ES modules.
      plugin.onLoad({ filter: /./, namespace: "required" }, ({ path: name }) => ({
        contents: `module.exports = require("./${name}.cjs");`,
      }));
      plugin.onResolve({ filter: /./, namespace: "required" }, () => ({ external: true }));
    },
  };
}

/** `whole` describes the build of the same entry as ES modules. */
export async function bundleEntry(common: BuildOptions, whole?: Metafile): Promise<void> {
  await build({
    ...common,
    entryPoints: [{ out: "droidkiln", in: "scripts/droidkiln.ts" }, HANDLERS],
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: {},
    // The URL is only ever given to createRequire, which takes a path too.
    define: { "import.meta.dirname": "__dirname", "import.meta.url": "__filename" },
    minifyWhitespace: true,
    plugins: [...(common.plugins ?? []), ...(whole ? [importsFrom(whole)] : [])],
  });
}
