import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../schemas/errors.ts";
import { keyOf, sha256OfFile } from "../../schemas/hash.ts";
import { homeFolder } from "../../schemas/home.ts";
import { readLock } from "../../schemas/lock.ts";
import { readMirrors } from "../../schemas/mirrors.ts";
import { resolveDisk } from "../../schemas/qcow2.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { isUrl } from "../../schemas/spec/sources.ts";
import type { DeviceImageArgs } from "../components/device-image-args.ts";
import { projectRoot } from "../project-root.ts";
import { planVm } from "../vm-plan.ts";
import { rememberBackend } from "./backend.ts";
import { deadlineOf, familyOf, requireKnownOptions } from "./choice.ts";
import type { BuildJob, StackConfig } from "./job.ts";
import { loadProvider } from "./load.ts";
import { needsOf } from "./machine-size.ts";
import type { ProviderDefinition, ProviderSettings, VmProvider } from "./provider.ts";

export interface BuildPlan {
  job: BuildJob;
  provider: VmProvider;
}

// The SDK exports it, and leaves it out of its typings.
const { isConfigSecret } = pulumi.runtime as unknown as {
  isConfigSecret: (key: string) => boolean;
};

/** The builder's stack gets a provider's settings as stack config, which an explicit one has none of. */
function configOf({ configNamespace }: ProviderDefinition, parent: pulumi.Resource): StackConfig {
  if (!configNamespace) return {};
  if (parent.getProvider(`${configNamespace}:index:any`)) {
    throw new DroidkilnError(
      "CONFIG_INVALID",
      `A DeviceImage cannot be built through an explicit ${configNamespace} provider.`,
      `Leave it out, and set the stack's ${configNamespace}: config instead.`,
    );
  }
  const own = Object.entries(pulumi.runtime.allConfig()).filter(([key]) =>
    key.startsWith(`${configNamespace}:`),
  );
  return Object.fromEntries(
    own.map(([key, value]) => [key, { value, secret: isConfigSecret(key) }]),
  );
}

function baseOf(
  { baseDisk }: ProviderDefinition,
  { spec, base }: DeviceImageArgs,
  root: string,
): Pick<ProviderSettings, "base" | "baseDigest"> {
  if (!baseDisk) return { base };
  const { lockFile } = loadSpec(spec, root);
  const pin = readLock(lockFile)?.baseDisk;
  const pinned = pin && resolveDisk(pin.image, resolve(lockFile, ".."));
  const wanted = base ? resolveDisk(base, root) : (pinned ?? baseDisk);
  return { base: wanted, baseDigest: wanted === pinned ? pin?.digest : undefined };
}

/** What stands for the base in every key. A disk is named by its content, where that is known. */
function baseKey({ baseDisk }: ProviderDefinition, { base, baseDigest }: ProviderSettings): string {
  const isFile = baseDisk && base && !isUrl(base);
  return baseDigest ?? (isFile ? `sha256:${sha256OfFile(base)}` : (base ?? "debian-13"));
}

/** Refuses what cannot work, and looks for the images. It makes nothing at the provider. */
export async function planBuild(
  name: string,
  providerName: string,
  args: DeviceImageArgs,
  parent: pulumi.Resource,
): Promise<BuildPlan> {
  const root = projectRoot();
  const definition = await loadProvider(providerName);
  const { machineType, providerOptions: options = {} } = args;
  requireKnownOptions(providerName, definition, options);
  const config = configOf(definition, parent);
  const mirrors = readMirrors(args.mirrors).map(({ prefix, url }) => `${prefix}=${url}`);
  const settings = { machineType, options, mirrors, ...baseOf(definition, args, root) };
  const provider = definition.create(settings);
  const needs = needsOf(loadSpec(args.spec, root).machine);
  await provider.check(needs);

  const keyed = { ...args, target: "kvm-vm", base: baseKey(definition, settings) } as const;
  const { imageId: id, firstBootKey, name: specName } = planVm(keyed);
  const family = familyOf(specName);
  const names = [`${family}-${id.slice(-12)}`, `droidkiln-first-boot-${firstBootKey}`] as const;
  const found = await Promise.all(names.map((wanted) => provider.findImage(wanted)));
  const organization = pulumi.getOrganization();
  const outerStack = `${organization}/${pulumi.getProject()}/${pulumi.getStack()}`;
  const job: BuildJob = {
    ...{ version: 1, owner: keyOf([outerStack, name]), backend: rememberBackend() },
    ...{ organization, outerStack, root, provider: providerName, settings, config, needs },
    image: { id, family, name: names[0], found: found[0] },
    firstBoot: { name: names[1], found: found[1] },
    home: homeFolder(),
    keepBuilder: args.keepBuilder ?? false,
    deadlineMs: deadlineOf(args),
    args: keyed,
  };
  return { job, provider };
}
