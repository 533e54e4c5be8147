import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { quote } from "shlex";
import { packagePath } from "../../schemas/package-root.ts";
import { declareLocalCommand } from "../targets/local-command.ts";
import { unlockIfKilled } from "../unlock.ts";
import { throwVisibly } from "../visible-error.ts";
import { lastLineAsJson } from "./declare-call.ts";
import type { BuildJob, BuildResult } from "./job.ts";

export interface VmBuilderArgs {
  job: Promise<BuildJob>;
  /** The program that drives the builder. Default: droidkiln's own. */
  driver?: string;
}

/**
 * A cancelled step kills its shell, and a killed engine its plugin's process group. The driver is
 * neither: it watches both, and removes the builder while Pulumi waits for its output to end.
 */
function commandLine(driver: string, verb: "build" | "remove"): string {
  return `setsid node ${quote(driver)} ${verb} $$ $PPID; exit $?`;
}

/** Makes an image on a builder that lives in a stack of its own, and only while it is needed. */
export class VmBuilder extends pulumi.ComponentResource {
  readonly result: pulumi.Output<BuildResult>;

  constructor(name: string, args: VmBuilderArgs, options?: pulumi.ComponentResourceOptions) {
    super("droidkiln:index:VmBuilder", name, {}, options);
    unlockIfKilled();
    const { job, driver = packagePath("dist", "vm-builder.js") } = args;
    this.result = pulumi.output(
      job.then((planned) => this.#declare(name, planned, driver)).catch(throwVisibly),
    );
    // `prune` keeps the images that a stack's state names.
    this.registerOutputs({ image: this.result.image, firstBoot: this.result.firstBoot });
  }

  async #declare(name: string, job: BuildJob, driver: string): Promise<pulumi.Output<BuildResult>> {
    const { image, firstBoot, keepBuilder } = job;
    if (!image.found) {
      const start = firstBoot.found ? "the retained first boot" : "the base";
      await pulumi.log.info(
        `will run: there is no ${image.name} yet; it starts from ${start}`,
        this,
      );
    }
    const remove = `test ! -e ${quote(driver)} || { ${commandLine(driver, "remove")}; }`;
    // A run that was killed leaves no command behind, so the next one runs the driver, which cleans up.
    const { stdout } = declareLocalCommand(
      keepBuilder ? `${name}-kept` : name,
      {
        create: commandLine(driver, "build"),
        delete: keepBuilder ? remove : undefined,
        stdin: pulumi.secret(JSON.stringify(job)),
        triggers: [randomBytes(4).toString("hex")],
      },
      {
        parent: this,
        deleteBeforeReplace: true,
        ignoreChanges: image.found ? ["create", "delete", "stdin", "triggers"] : [],
      },
    );
    if (image.found) return pulumi.output({ image: image.found, firstBoot: firstBoot.found });
    return lastLineAsJson<BuildResult>(stdout).apply(async (result) => {
      if (result.kept) await pulumi.log.warn(result.kept, this);
      return result;
    });
  }
}
