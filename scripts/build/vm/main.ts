// The entry of dist/vm-builder.js.
import { runDriver } from "./driver.ts";
import { machineWork } from "./machine-work.ts";

await runDriver(machineWork);
