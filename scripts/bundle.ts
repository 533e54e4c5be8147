// Compiles the source into dist/.
import { build } from "esbuild";
import { path } from "zx";

const absWorkingDir = path.join(import.meta.dirname, "..");
await build({ absWorkingDir, entryPoints: [], outdir: "dist" });
