// The entry of plain `pulumi up`.
import * as pulumi from "@pulumi/pulumi";
import { argsFromConfig } from "./config.ts";
import { fleetFromConfig, type FleetOutputs } from "./fleet/config.ts";
import { imageProgram, type ImageOutputs } from "./image-program.ts";
import { visibleError } from "./visible-error.ts";

function run(): ImageOutputs & FleetOutputs {
  try {
    // Pulumi runs us in dist/, but a relative path is meant from the project.
    process.chdir(pulumi.runtime.getRootDirectory());
    const { image, outputs } = imageProgram(argsFromConfig());
    return { ...outputs, ...fleetFromConfig(image) };
  } catch (error) {
    throw visibleError(error);
  }
}

// Pulumi warns of each output that is undefined.
export default Object.fromEntries(Object.entries(run()).filter(([, value]) => value !== undefined));
