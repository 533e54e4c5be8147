// The entry of plain `pulumi up`.
import { argsFromConfig } from "./config.ts";
import { imageProgram, type ImageOutputs } from "./image-program.ts";
import { visibleError } from "./visible-error.ts";

function run(): ImageOutputs {
  try {
    return imageProgram(argsFromConfig());
  } catch (error) {
    throw visibleError(error);
  }
}

export const { imageId, location, pushed } = run();
