import type * as pulumi from "@pulumi/pulumi";
import { keyOf, sha256OfFile } from "../../schemas/hash.ts";
import { vmFiles, type VmArgs } from "../../schemas/vm-settings.ts";
import { SERVER_BUNDLE } from "../targets/bundles.ts";
import { Stage } from "./stage.ts";
import type { Verification } from "./verification.ts";

export interface InstallationArgs {
  /** The image to run. Its host must be a `VmHost`. */
  verification: Verification;
  /** A change restarts the devices, and repeats no other stage. */
  vm?: VmArgs;
}

/** Makes a host run an image under `android-desktop.target`. On a throwaway one, only from its next boot. */
export class Installation extends Stage<"installation"> {
  constructor(name: string, args: InstallationArgs, options?: pulumi.ComponentResourceOptions) {
    const { builder, imageId: image } = args.verification;
    const files = builder.host.throwaway ? undefined : vmFiles(args.vm);
    const inputs = { image, server: sha256OfFile(SERVER_BUNDLE), settings: files && keyOf(files) };
    super(
      "Installation",
      name,
      { kind: "installation", inputs, builder, waitFor: [args.verification], vmFiles: files },
      options,
    );
  }
}
