// Who can reach a cloud VM.
import { isIP } from "node:net";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { ProviderSettings, VmRequest } from "./provider.ts";

export const SSH_PORT = 22;

export const portsOf = ({ openPorts = [] }: Pick<VmRequest, "openPorts">): number[] => [
  ...new Set([SSH_PORT, ...openPorts]),
];

function isRange(text: string, version: 4 | 6): boolean {
  const [, address = "", bits = ""] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  return isIP(address) === version && Number(bits) <= (version === 4 ? 32 : 128);
}

/** The address ranges that may reach the open ports. */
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
