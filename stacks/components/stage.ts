import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import * as pulumi from "@pulumi/pulumi";
import type { BuildNetwork } from "../../schemas/build-network.ts";
import { isSharedStage, nameOfCache, type CacheSettings } from "../../schemas/cache.ts";
import { withRoomHint } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/hash.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import {
  stageKey,
  stageOutput,
  type Claim,
  type Inspection,
  type SourceLocations,
  type StageDefinition,
  type StageInputs,
  type StageKind,
  type StageRequest,
} from "../../schemas/stages.ts";
import type { VmFile } from "../../schemas/vm.ts";
import type { BuildHost } from "../targets/build-host.ts";
import { unlockIfKilled } from "../unlock.ts";
import { visibleError } from "../visible-error.ts";
import { declareCommand, type StepResource } from "./commands.ts";
import { rerunReason } from "./rerun-reason.ts";

/** What all stages of one build share. None of it enters a key. */
export interface Builder {
  /** Where the stages run: `new LocalHost()`, `new SshHost({ host })`, `new DockerHost()` or `new VmHost()`. */
  host: BuildHost;
  /** On a `DockerHost` or a `VmHost`, what the stages run on. */
  system?: Stage<"system-packages">;
  /** On a `DockerHost`, gives containers no /dev/kvm. For a machine with acceleration off. */
  withoutKvm?: boolean;
  /** Redirects for downloads. Default: none. */
  mirrors?: Mirror[];
  /** A proxy and authorities for downloads. Default: the host's own. */
  network?: BuildNetwork;
  /** Where finished stages are taken from, and given to. Default: nowhere. */
  cache?: CacheSettings;
  /** The longest wait for one boot. Default: 10 minutes with KVM, 60 without. */
  bootTimeoutMs?: number;
}

export interface StagePlan<K extends StageKind> {
  kind: K;
  inputs: StageInputs[K];
  builder: Builder;
  after?: Stage[];
  /** These run first too, but do not enter the key. */
  waitFor?: Stage[];
  sources?: SourceLocations;
  vmFiles?: VmFile[];
  /** Default: a folder under stages/. */
  output?: string;
}

/** Two stacks must never pass for one, though they share a build host and a name. */
function ownerOf(name: string): string {
  const place = [hostname(), pulumi.runtime.getRootDirectory(), process.env.PULUMI_BACKEND_URL];
  return `stack:${pulumi.getProject()}/${pulumi.getStack()}:${keyOf([place, pulumi.getOrganization(), name])}`;
}

/** One step of a build. It runs only if the build host lacks an output with its key. */
export abstract class Stage<K extends StageKind = StageKind> extends pulumi.ComponentResource {
  readonly kind: K;
  /** A hash of the stage's inputs, of the stages before it, and of a revision of its logic. */
  readonly key: string;
  /** The output on the build host. Known once the stage has run. */
  readonly folder: pulumi.Output<string>;
  readonly builder: Builder;
  readonly #command: Promise<StepResource>;

  protected constructor(
    type: string,
    name: string,
    plan: StagePlan<K>,
    options?: pulumi.ComponentResourceOptions,
  ) {
    super(`droidkiln:index:${type}`, name, {}, options);
    unlockIfKilled();
    const { kind, inputs, builder, after = [] } = plan;
    const stage = {
      kind,
      inputs,
      needs: Object.fromEntries(after.map((earlier) => [earlier.kind, earlier.key])),
    };
    this.kind = kind;
    this.builder = builder;
    this.key = stageKey(stage);
    const output = plan.output ?? stageOutput(kind, this.key);
    const owner = ownerOf(`${kind}:${name}`);
    const inspection = builder.host.inspect(output, owner);
    this.#command = inspection
      .then((found) => this.#declare(name, plan, { stage, output, owner }, found))
      .catch((error: unknown) =>
        Promise.reject(visibleError(withRoomHint(error, builder.host.roomHint))),
      );
    const folder = this.#command.then(async ({ stdout }) => {
      const { home } = await inspection;
      return stdout.apply(() => builder.host.locate(home, output));
    });
    this.folder = pulumi.unsecret(pulumi.output(folder));
    this.registerOutputs({ key: this.key, folder: this.folder });
  }

  async #declare(
    name: string,
    { builder, after = [], waitFor = [], sources = {}, vmFiles }: StagePlan<K>,
    { stage, output, owner }: { stage: StageDefinition; output: string; owner: string },
    { home, complete, claims }: Inspection,
  ): Promise<StepResource> {
    const { host, system, mirrors = [], bootTimeoutMs, withoutKvm, cache } = builder;
    const savedTo = cache?.to && isSharedStage(stage.kind) ? nameOfCache(cache.to) : undefined;
    const own = claims.filter((claim) => claim.owner === owner);
    const exists = complete.includes(output);
    const holds = (claim: Claim): boolean =>
      claim.output === output && (!savedTo || claim.savedTo === savedTo);
    const held = exists ? own.findLast(holds) : undefined;
    // The token is kept with the output. A deleted output thus gets a new command, and runs again.
    const token = held?.token ?? randomBytes(4).toString("hex");
    if (!exists) {
      const last = own.at(-1);
      await pulumi.log.info(
        `will run: ${rerunReason(stage, last?.stage, last?.output === output)}`,
        this,
      );
    }
    let reachable = sources;
    if (!pulumi.runtime.isDryRun()) {
      await host.installRuntime(home);
      if (!exists) reachable = await host.sendSources(sources, `${home}/uploads/${token}`);
    }
    const claim = {
      version: 1,
      output,
      token,
      owner,
      stage,
      runtime: host.runtimeName,
      savedTo,
    } as const;
    const request: StageRequest = {
      claim,
      sources: reachable,
      mirrors,
      network: builder.network,
      roomHint: host.roomHint,
      bootTimeoutMs,
      systemKey: system?.key,
      withoutKvm,
      throwaway: host.throwaway,
      vmFiles,
      cache,
    };
    const before = new Set([...after, ...waitFor, ...(system ? [system] : [])]);
    const dependsOn = await Promise.all([...before].map((earlier) => earlier.#command));
    const step = {
      ...host.commandLines(home),
      request,
      connection: host.connection,
      settled: held !== undefined,
    };
    return declareCommand(`${name}-${token}`, step, { parent: this, dependsOn });
  }
}
