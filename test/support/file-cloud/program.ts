// What DeviceImage does for a provider, with the test's driver.
import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { argsFromConfig } from "../../../stacks/config.ts";
import { VmBuilder } from "../../../stacks/providers/builder.ts";
import { planBuild } from "../../../stacks/providers/plan-build.ts";

const parent = new pulumi.ComponentResource("droidkiln:index:DeviceImage", "image");
const job = planBuild("image", resolve("provider.mjs"), argsFromConfig(), parent).then(
  (plan) => plan.job,
);
const driver = resolve("driver.mjs");
export const location = new VmBuilder("image-builder", { job, driver }, { parent }).result.image;

const used = new pulumi.Config("fleet").get("image");
if (used) new pulumi.ComponentResource("test:index:Fleet", "fleet", { image: used });
