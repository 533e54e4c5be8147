#!/usr/bin/env node
import { runAction } from "./actions/run.ts";

// A reader such as `head` may leave early.
process.stdout.on("error", () => undefined);

// This is also built as CommonJS, which has no `await` at the top.
void runAction(process.argv.slice(2)).then((ran) => ran || import("./cli/program.ts"));
