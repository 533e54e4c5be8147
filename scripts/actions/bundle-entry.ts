// Builds the installed command. Node's loader of ES modules alone costs a third of a bare start, and
// each chunk adds to it, so all that an action needs is one CommonJS file. The rest stays in chunks.
import { build, type BuildOptions, type Metafile, type Plugin } from "esbuild";
import { path } from "zx";
import { packagePath } from "../../schemas/package-root.ts";

/** Imported on demand, but small, and needed by everyday actions. */
const INLINED = /\/(output|addresses|token)\.ts$/;

function importsFrom({ outputs }: Metafile): Plugin {
  const chunks = new Map(
    Object.entries(outputs).map(([file, { entryPoint = "" }]) => [packagePath(entryPoint), file]),
  );
  return {
    name: "chunks",
    setup: (plugin) =>
      plugin.onResolve({ filter: /\.ts$/ }, ({ kind, resolveDir, path: wanted }) => {
        const isLater = kind === "dynamic-import" && !INLINED.test(wanted);
        const chunk = isLater && chunks.get(path.resolve(resolveDir, wanted));
        return chunk ? { path: `./${path.basename(chunk)}`, external: true } : undefined;
      }),
  };
}

/** `whole` describes the build of the same entry as ES modules. */
export async function bundleEntry(common: BuildOptions, whole?: Metafile): Promise<void> {
  await build({
    ...common,
    entryPoints: ["scripts/droidkiln.ts"],
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: {},
    minifyWhitespace: true,
    plugins: whole ? [importsFrom(whole)] : [],
  });
}
