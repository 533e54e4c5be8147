import * as pulumi from "@pulumi/pulumi";
import { visibleError } from "../visible-error.ts";
import type { DeviceImageArgs } from "./device-image-args.ts";
import { declareStages, type DeviceImageNodes } from "./image-stages.ts";

/** Builds a spec into an image that has had its first boot and has been verified. */
export class DeviceImage extends pulumi.ComponentResource {
  /** The spec's name and a hash of all inputs. `droidkiln start` takes it. Known once the image is verified. */
  readonly imageId: pulumi.Output<string>;
  /** Where the image is on the build host: a folder, or a tag in Docker. */
  readonly location: pulumi.Output<string>;
  /** The image's name in the registry, with `push`. Known once it is there. */
  readonly pushed?: pulumi.Output<string>;
  readonly nodes: DeviceImageNodes;

  constructor(name: string, args: DeviceImageArgs, options?: pulumi.ComponentResourceOptions) {
    super("droidkiln:index:DeviceImage", name, {}, options);
    try {
      this.nodes = declareStages(name, args, this);
    } catch (error) {
      throw visibleError(error);
    }
    this.location = this.nodes.verification.folder;
    this.imageId = this.location.apply(() => this.nodes.snapshot.imageId);
    const { push } = this.nodes;
    this.pushed = push?.folder.apply(() => push.reference);
    this.registerOutputs({ imageId: this.imageId, location: this.location, pushed: this.pushed });
  }
}
