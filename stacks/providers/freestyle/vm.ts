import { createSocket } from "node:dgram";
import { once } from "node:events";
import type { CreateVmOptions, Vm, VmData } from "freestyle";
import { join } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { keyOf } from "../../../schemas/hash.ts";
import { SYSTEM_PATH } from "../../../schemas/vm.ts";
import type { CallResource, MachineNeeds } from "../provider.ts";
import { SSH_PORT } from "../reach.ts";
import { slugOf, unlessMissing, withApi } from "./api.ts";
import { renewalSteps, type Keys, type Step } from "./identity.ts";

export interface VmInput extends Keys {
  name: string;
  snapshot: string;
  needs: MachineNeeds;
  lifetimeSeconds?: number;
  allowedRanges: string[];
  labels: Record<string, string>;
}

export interface VmResult {
  id: string;
  host: string;
}

const OWNER = "droidkiln-owner";
const KVM_CHECK: Step = {
  what: "find /dev/kvm, so it has no nested virtualization",
  words: ["test", "-c", "/dev/kvm"],
};

function createOptions(input: VmInput): CreateVmOptions {
  const inbound = input.allowedRanges.map((cidr) => ({
    source: cidr === "::/0" ? { public: true as const } : { cidr },
    destination: { port: SSH_PORT, protocol: "tcp" as const },
  }));
  const rules = [{ source: {}, destination: { public: true as const } }, ...inbound];
  const labels = Object.entries(input.labels).map(([key, value]) => [key, value.slice(0, 63)]);
  return {
    slug: slugOf(input.name),
    snapshotId: input.snapshot,
    ttlSeconds: input.lifetimeSeconds,
    metadata: { ...(Object.fromEntries(labels) as object), [OWNER]: keyOf(input.loginKey) },
    firewall: { rules: rules.map((rule) => ({ action: "allow", ...rule })) },
  };
}

/** A VM starts at its snapshot's size, and cannot shrink. */
async function grow(vm: Vm, { resources }: VmData, needs: MachineNeeds): Promise<void> {
  const wanted = { cpu: needs.cores, memory: needs.memoryMib, storage: needs.diskGib * 1024 };
  const axes = (["cpu", "memory", "storage"] as const).filter(
    (key) => wanted[key] > resources[key],
  );
  if (axes.length > 0) await vm.resize(Object.fromEntries(axes.map((key) => [key, wanted[key]])));
}

/** Connecting a UDP socket only looks for a route. */
async function reachableAddress({ publicIpv6 }: VmData): Promise<string> {
  if (!publicIpv6) throw new Error("it has no public address");
  const socket = createSocket("udp6");
  try {
    socket.connect(SSH_PORT, publicIpv6);
    await once(socket, "connect");
    return publicIpv6;
  } catch {
    throw new DroidkilnError(
      "IPV6_UNAVAILABLE",
      `This machine has no route to ${publicIpv6}, and a Freestyle VM has no IPv4 address.`,
      "Run this from a machine that has IPv6.",
    );
  } finally {
    socket.close();
  }
}

async function runStep(vm: Vm, { what, words, stdin }: Step): Promise<void> {
  const { statusCode, stderr } = await vm.exec({
    command: join(words),
    linuxUser: "root",
    env: { PATH: SYSTEM_PATH },
    stdin: stdin === undefined ? undefined : Buffer.from(stdin).toString("base64"),
    timeoutMs: 120_000,
  });
  if (statusCode === 0) return;
  const cause = typeof statusCode === "number" ? `status ${statusCode}` : "it took too long";
  throw new DroidkilnError(
    "VM_UNUSABLE",
    `The Freestyle VM could not ${what} (${cause}). ${stderr?.trim().slice(-500) ?? ""}`.trim(),
    "It needs KVM, and a base with systemd, OpenSSH and sudo.",
  );
}

/** Leaves alone a VM of this name that someone else made. */
function remove({ name, loginKey }: VmInput): Promise<void> {
  return withApi(`delete the VM ${name}`, async ({ vms }) => {
    const found = await vms.get(slugOf(name)).catch(unlessMissing);
    if (found?.metadata[OWNER] === keyOf(loginKey)) await vms.delete(found.id).catch(unlessMissing);
  });
}

export const vmResource: CallResource<VmInput, VmResult> = {
  async create(input) {
    // A run that was killed may have left one.
    await remove(input);
    try {
      return await withApi(`create the VM ${input.name}`, async ({ vms }) => {
        const { vm, data } = await vms.create(createOptions(input));
        const host = await reachableAddress(data);
        await grow(vm, data, input.needs);
        const steps = [...(input.needs.kvm ? [KVM_CHECK] : []), ...renewalSteps(input)];
        for (const step of steps) await runStep(vm, step);
        return { id: data.id, host };
      });
    } catch (error) {
      await remove(input);
      throw error;
    }
  },
  delete: remove,
};
