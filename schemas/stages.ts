// What the Pulumi program asks of the runtime on a build host, and what it hears back.
import type { BuildNetwork } from "./build-network.ts";
import type { CacheSettings } from "./cache.ts";
import type { Machine } from "./generated/machine.ts";
import type { CustomizationInputs, Display, Manifest, TargetName } from "./generated/manifest.ts";
import type { SdkLock } from "./generated/sdk.ts";
import { keyOf } from "./hash.ts";
import type { Mirror } from "./mirrors.ts";
import type { VmFile } from "./vm.ts";

/** Exactly what decides each stage's result, besides the stages before it. Files are named by SHA-256. */
export interface StageInputs {
  "system-packages": { base: string; packages: string[]; refresh?: string };
  "android-sdk": { iso: string } | { sdk: SdkLock };
  "virtual-device": { machine: Machine };
  "display-stack": { display: Display; packages?: string[] };
  /** The APKs of the resident UiAutomator2 server. */
  "first-boot": { treeServer: string[] };
  customization: CustomizationInputs;
  /** `software` names our own programs, for a target whose image holds them. */
  snapshot: { name: string; target: TargetName; software?: { server: string; runtime: string } };
  verification: Record<string, never>;
  push: { image: string; reference: string };
  /** `settings` is a hash of the VM's files, which hold its tokens. */
  installation: { image: string; server: string; settings?: string };
}

export type StageKind = keyof StageInputs;

/** Raise one when a change to that stage's logic makes its old results wrong. Nothing else repeats a stage. */
const revisions: Record<StageKind, number> = {
  "system-packages": 1,
  "android-sdk": 1,
  "virtual-device": 1,
  "display-stack": 1,
  "first-boot": 1,
  customization: 1,
  snapshot: 2,
  verification: 1,
  push: 1,
  installation: 1,
};

export interface StageDefinition<K extends StageKind = StageKind> {
  kind: K;
  inputs: StageInputs[K];
  /** The keys of the stages that it builds on. */
  needs: Partial<Record<StageKind, string>>;
}

export function stageKey({ kind, inputs, needs }: StageDefinition): string {
  return keyOf({ kind, revision: revisions[kind], inputs, needs });
}

/** Relative to the home folder, like every output. */
export function stageOutput(kind: StageKind, key: string): string {
  return `stages/${kind}-${key}`;
}

export function imageId(name: string, snapshotKey: string): string {
  return `${name}-${snapshotKey.slice(0, 12)}`;
}

export function imageOutput(id: string): string {
  return `images/${id}`;
}

/** Where a build host finds a file. */
export type SourceLocation = { size: number } & ({ url: string } | { path: string; name: string });

/** By SHA-256. No key depends on it, so moving or renaming a file repeats nothing. */
export type SourceLocations = Record<string, SourceLocation>;

/** Says that something uses an output. An output with no claim may be removed. */
export interface Claim {
  version: 1;
  output: string;
  token: string;
  /** A stack's stage, a device, or an import. */
  owner: string;
  /** A stack's claim keeps what it built, to explain a later rerun. */
  stage?: StageDefinition;
  /** The file name of the runtime that will release it. */
  runtime?: string;
  /** The cache that the output was given to. Naming another runs the step again. */
  savedTo?: string;
}

/** A device's claim has the owner `device:ID`. */
export function isDeviceClaim({ owner }: Claim): boolean {
  return owner.startsWith("device:");
}

export interface StageRequest<K extends StageKind = StageKind> {
  claim: Claim & { stage: StageDefinition<K> };
  sources: SourceLocations;
  mirrors: Mirror[];
  network?: BuildNetwork;
  /** What to do about a full disk, where `droidkiln prune` on the user's machine would not help. */
  roomHint?: string;
  bootTimeoutMs?: number;
  cache?: CacheSettings;
  /** The key of the `system-packages` stage to run on. */
  systemKey?: string;
  /** The spec turns acceleration off, so a container needs no /dev/kvm. */
  withoutKvm?: boolean;
  /** The host is a VM made for this build. It may be upgraded, and scrubbed for a capture. */
  throwaway?: boolean;
  /** For `installation` in place. */
  vmFiles?: VmFile[];
  /** The target has done the stage's work in its own way. Only this is left to record. */
  performed?: { findings: Partial<Manifest>; elapsedMs: number };
}

export interface InspectionRequest {
  /** Default: the host's DROIDKILN_HOME. */
  home?: string;
  outputs: string[];
  owners: string[];
}

export interface DockerInspectionRequest extends InspectionRequest {
  /** The bundle of runtime/inspect.ts. */
  script: string;
}

export interface Inspection {
  home: string;
  arch: string;
  nodeVersion: string;
  /** Those of the outputs asked for that are whole. */
  complete: string[];
  /** Those of the owners asked for, oldest first. */
  claims: Claim[];
}
