#!/usr/bin/env node
import { runAction } from "./actions/run.ts";

// A reader such as `head` may leave early.
process.stdout.on("error", () => undefined);

if (!(await runAction(process.argv.slice(2)))) await import("./cli/program.ts");
