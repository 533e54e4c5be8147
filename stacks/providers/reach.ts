// Who can reach a cloud VM.
import { isIP } from "node:net";
import type * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { ProviderSettings, VmRequest } from "./provider.ts";

export const SSH_PORT = 22;

function isRange(text: string, version: 4 | 6): boolean {
  const [, address = "", bits = ""] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  return isIP(address) === version && Number(bits) <= (version === 4 ? 32 : 128);
}

/** The address ranges that may reach SSH, the one open port. */
export function allowedRanges({ options }: ProviderSettings, version: 4 | 6 = 4): string[] {
  const [all, example] = version === 4 ? ["0.0.0.0/0", "192.0.2.0/24"] : ["::/0", "2001:db8::/48"];
  const ranges = (options.allowFrom ?? all).split(",").map((range) => range.trim());
  const wrong = ranges.find((range) => !isRange(range, version));
  if (wrong === undefined) return ranges;
  throw new DroidkilnError(
    "CONFIG_INVALID",
    `allowFrom has "${wrong}", which is not a range of IPv${version} addresses.`,
    `Write ranges such as ${example}, with commas between them.`,
  );
}

export function hasPublicAddress({ options: { address = "public" } }: ProviderSettings): boolean {
  if (address === "public" || address === "private") return address === "public";
  throw new DroidkilnError(
    "CONFIG_INVALID",
    `The option address is "${address}".`,
    "Write public or private.",
  );
}

type DeclareRules<Rules> = (request: VmRequest, options: pulumi.CustomResourceOptions) => Rules;

/**
 * A cloud allows few firewall rules, so a group's VMs share theirs. They are kept by the group's
 * parent, because one provider serves several runs of a program, and each must declare them again.
 */
export function oncePerGroup<Rules>(declare: DeclareRules<Rules>): DeclareRules<Rules> {
  const declared = new WeakMap<pulumi.Resource, Map<string, Rules>>();
  return (request, { parent, provider }) => {
    const { group } = request;
    if (!group || !parent) return declare({ ...request, group: undefined }, { parent, provider });
    const groups = declared.get(parent) ?? new Map<string, Rules>();
    const rules = groups.get(group) ?? declare(request, { parent, provider });
    declared.set(parent, groups.set(group, rules));
    return rules;
  };
}
