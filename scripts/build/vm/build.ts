import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../../../schemas/generated/manifest.ts";
import type { BuildJob, BuildResult } from "../../../stacks/providers/job.ts";
import { newKeyPair } from "../../../stacks/providers/keys.ts";
import type { Vm, VmProvider } from "../../../stacks/providers/provider.ts";
import type { SshArgs } from "../../../stacks/targets/ssh-settings.ts";
import type { InnerStack } from "./inner-stack.ts";
import type { KeptImage } from "./kept-images.ts";
import { newSuffix } from "./names.ts";

/** What is done on the machines, whichever provider runs them. */
export interface MachineWork {
  /** Returns once a new VM takes commands. */
  waitFor(ssh: SshArgs): Promise<void>;
  declareStages(ssh: SshArgs, through: "first-boot" | "all"): void;
  prepareCapture(ssh: SshArgs, kind: "first-boot" | "final"): Promise<void>;
  /** Returns the manifest of a VM that has come up well. */
  verify(ssh: SshArgs): Promise<Manifest>;
}

export interface BuildContext {
  job: BuildJob;
  provider: VmProvider;
  work: MachineWork;
  stack: InnerStack;
  /** Declares an image in a stack of its own, and returns its reference. */
  keep(image: KeptImage, declare: () => pulumi.Output<string>): Promise<string>;
  /** Tells which VM can be logged in to now. */
  onReachable(ssh: SshArgs | undefined): void;
  report(line: string): void;
  /** Aborted by Ctrl-C or by the deadline. */
  cancelled: AbortSignal;
  /** Aborted by the deadline alone. */
  expired: AbortSignal;
  /** When that is. */
  endsAt: number;
}

interface Machine {
  ssh: SshArgs;
  source: string;
  /** Declares it again, for a later `up` that is to keep it. */
  declare(stopped?: boolean): Vm;
}

/** Our own deadline comes first, and leaves this long to remove the VM in good order. */
const CLOUD_MARGIN_SECONDS = 600;
const labels = { "managed-by": "droidkiln" };

/** A step at a cloud is never interrupted: what it had made by then would be in no stack. */
function provision<T extends object>(
  { stack, cancelled, expired }: BuildContext,
  program: () => T,
): Promise<pulumi.Unwrap<T>> {
  cancelled.throwIfAborted();
  return stack.up(program, expired);
}

function untilCancelled<T>({ cancelled }: BuildContext, work: () => Promise<T>): Promise<T> {
  cancelled.throwIfAborted();
  return new Promise((resolve, reject) => {
    cancelled.addEventListener("abort", () => reject(cancelled.reason as Error));
    work().then(resolve, reject);
  });
}

/** Starts a VM in place of the one before it. `image` is called in each program that holds the VM. */
async function startMachine(
  context: BuildContext,
  role: string,
  image: () => pulumi.Input<string> | undefined,
): Promise<Machine> {
  const { provider, job, work } = context;
  const [login, hostKey] = await Promise.all([newKeyPair(), newKeyPair()]);
  const request = {
    name: `droidkiln-${role}-${newSuffix()}`,
    needs: job.needs,
    loginKey: login.publicKey,
    lifetimeSeconds: Math.ceil((context.endsAt - Date.now()) / 1000) + CLOUD_MARGIN_SECONDS,
    labels: { ...labels, "droidkiln-role": role },
  };
  const declare = (stopped?: boolean): Vm =>
    provider.startVm({
      ...request,
      image: image(),
      hostKey: { ...hostKey, privateKey: pulumi.secret(hostKey.privateKey) },
      stopped,
    });
  context.onReachable(undefined);
  context.report(`starting ${request.name}`);
  const vm = await provision(context, () => ({ ...declare() }));
  const address = vm.host.includes(":") ? `[${vm.host}]` : vm.host;
  const host = `${vm.user}@${address}:${vm.port}`;
  const ssh = { host, hostKey: vm.hostKey, privateKey: login.privateKey };
  context.onReachable(ssh);
  context.report(`waiting for SSH on ${request.name}`);
  await untilCancelled(context, () => work.waitFor(ssh));
  return { ssh, source: vm.source, declare };
}

/** Runs stages on a new builder, and leaves it fit for capture. */
async function bake(
  context: BuildContext,
  kind: "first-boot" | "final",
  from?: string,
): Promise<{ source: string; declare: () => Vm }> {
  const { provider, work, stack } = context;
  const builder = await startMachine(context, kind === "final" ? "builder" : kind, () => from);
  await stack.up(() => {
    builder.declare();
    work.declareStages(builder.ssh, kind === "final" ? "all" : kind);
    return {};
  }, context.cancelled);
  context.report("removing what an image must not hold");
  await untilCancelled(context, () => work.prepareCapture(builder.ssh, kind));
  context.onReachable(undefined);
  const declare = (): Vm => builder.declare(!provider.capturesRunning);
  if (!provider.capturesRunning) {
    context.report("stopping the builder");
    await provision(context, () => ({ ...declare() }));
  }
  return { source: builder.source, declare };
}

async function buildFirstBoot(context: BuildContext): Promise<string> {
  const { name } = context.job.firstBoot;
  const { source } = await bake(context, "first-boot");
  context.report("capturing the first boot");
  return context.keep({ id: name, name, kind: "first-boot" }, () =>
    context.provider.capture({ name, labels, source }),
  );
}

/** Base → retained first boot → candidate → a fresh VM that is verified → the named image. */
export async function buildImage(context: BuildContext): Promise<BuildResult> {
  const { job, provider, work } = context;
  const firstBoot = job.firstBoot.found ?? (await buildFirstBoot(context));
  const builder = await bake(context, "final", firstBoot);

  const request = { name: `droidkiln-candidate-${newSuffix()}`, labels, source: builder.source };
  const capture = (): pulumi.Output<string> => provider.capture(request);
  context.report("capturing the image");
  const { candidate } = await provision(context, () => ({
    ...builder.declare(),
    candidate: capture(),
  }));
  const fresh = await startMachine(context, "check", capture);
  context.report("verifying a fresh VM");
  const manifest = await untilCancelled(context, () => work.verify(fresh.ssh));

  const { id, name, family } = job.image;
  context.report(`naming the image ${name}`);
  const image = await context.keep({ id, name, kind: "image", manifest }, () =>
    provider.publish({ name, family, labels, candidate }),
  );
  return { image, firstBoot };
}
