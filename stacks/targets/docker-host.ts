import { readFileSync } from "node:fs";
import { isImageOutput, tagOf } from "../../schemas/docker.ts";
import { homeFolder } from "../../schemas/home.ts";
import type { Inspection, InspectionRequest } from "../../schemas/stages.ts";
import { INSPECT_BUNDLE } from "./bundles.ts";
import { LocalHost } from "./local-host.ts";
import { runRuntime } from "./run-runtime.ts";

/**
 * The Docker engine that `docker` reaches, on this machine or another. Each command runs here, and
 * has the stage done in a container.
 */
export class DockerHost extends LocalHost {
  protected override readonly commandPrefix = "docker-";

  /** Throws unless the engine answers and can run the emulator. `home` is this machine's. */
  constructor(home = homeFolder()) {
    super(home);
    runRuntime("docker-check", home);
  }

  override locate(_home: string, output: string): string {
    return isImageOutput(output) ? tagOf(output) : `volume droidkiln: ${output}`;
  }

  protected override look(request: InspectionRequest): Promise<Inspection> {
    const script = readFileSync(INSPECT_BUNDLE, "utf8");
    const answer = runRuntime("docker-inspect", request.home ?? "", { ...request, script });
    return Promise.resolve(JSON.parse(answer) as Inspection);
  }
}
