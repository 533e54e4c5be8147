// npm's `prepare`: builds the bundles and the types.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// In a checkout, npx links the package anew for each command, which would then wait for a build.
const isBuiltForNpx = process.env.npm_command === "exec" && existsSync("dist/droidkiln.cjs");

if (!isBuiltForNpx)
  execSync("tsx scripts/bundle.ts && tsc --project tsconfig.types.json", { stdio: "inherit" });
