import type * as pulumi from "@pulumi/pulumi";
import { requireReference, tagOf } from "../../schemas/docker.ts";
import { imageOutput } from "../../schemas/stages.ts";
import { Stage } from "./stage.ts";
import type { Verification } from "./verification.ts";

export interface PushArgs {
  /** The image to push. */
  verification: Verification;
  /** As in `registry.example/team/android`. With no tag, the tag is the image's hash. */
  repository: string;
}

/** Pushes a verified image with Docker's own login. Nothing is ever removed from the registry. */
export class Push extends Stage<"push"> {
  /** The image's name in the registry. */
  readonly reference: string;

  constructor(name: string, args: PushArgs, options?: pulumi.ComponentResourceOptions) {
    const { builder, imageId } = args.verification;
    const image = tagOf(imageOutput(imageId));
    const { repository, tag = imageId.slice(-12) } = requireReference(args.repository, "push");
    const inputs = { image, reference: `${repository}:${tag}` };
    super("Push", name, { kind: "push", inputs, builder, waitFor: [args.verification] }, options);
    this.reference = inputs.reference;
  }
}
