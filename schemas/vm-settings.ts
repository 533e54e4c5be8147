// A kvm-vm machine's settings, and the files from which it takes them.
import { isIPv4 } from "node:net";
import { DroidkilnError } from "./errors.ts";
import { canonicalJson } from "./hash.ts";
import { suggest } from "./nearest.ts";
import { requireToken } from "./token.ts";
import { devicePort, MOST_DEVICES, vmPaths, type VmFile } from "./vm.ts";

export interface VmSettings {
  /** How many devices run. Default: 1. */
  devices?: number;
  /** Serves device 1 as https://DOMAIN, and device N as https://N.DOMAIN. Default: no HTTPS. */
  domain?: string;
  /** `public` ones need DNS and port 443. `internal` ones come from the VM's own authority. Default: `public`. */
  certificates?: "public" | "internal";
  /** The IPv4 address of the devices' plain HTTP ports. Default: 127.0.0.1. */
  listen?: string;
  /** Devices keep their data across restarts and reboots. Default: each start is a new device. */
  persistent?: boolean;
  /** What the devices' API refuses. Default: nothing. */
  deny?: ("shell" | "files")[];
  /** What the devices call themselves, in order. Default: device-N. */
  names?: string[];
  /** With `fleetKeys`: device 1's TLS port. The others follow it. Default: 6443. */
  fleetPort?: number;
  /** With `fleetKeys`: the IPv4 address of those ports. Default: 0.0.0.0. */
  fleetListen?: string;
}

export interface VmArgs extends VmSettings {
  /** For every device. Default: each makes its own. */
  token?: string;
  /** One for each device, in order. They win over `token`. */
  tokens?: string[];
  /** Makes the devices a fleet's. */
  fleetKeys?: string;
}

const DOMAIN = /^(?=.{1,250}$)([a-z\d]([a-z\d-]{0,61}[a-z\d])?\.)+[a-z]([a-z\d-]{0,61}[a-z\d])?$/i;

type Rule = [expected: string, holds: (value: unknown) => boolean];

const between = (least: number, most: number): Rule => [
  `a whole number from ${least} to ${most}`,
  (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
];
const address: Rule = ["an IPv4 address", (value) => typeof value === "string" && isIPv4(value)];
const isName = (name: unknown): boolean =>
  typeof name === "string" && /^\w[\w.-]{0,99}$/.test(name);

const rules: Record<string, Rule> = {
  version: ["1", (value) => value === 1],
  devices: between(1, MOST_DEVICES),
  domain: [
    "a name such as android.example.com",
    (value) => typeof value === "string" && DOMAIN.test(value),
  ],
  certificates: ['"public" or "internal"', (value) => value === "public" || value === "internal"],
  listen: address,
  persistent: ["true or false", (value) => typeof value === "boolean"],
  deny: [
    'a list of "shell" and "files"',
    (value) => Array.isArray(value) && value.every((word) => word === "shell" || word === "files"),
  ],
  names: [
    "a list of names made of letters, digits, dots and dashes",
    (value) => Array.isArray(value) && value.every(isName),
  ],
  fleetPort: between(devicePort(MOST_DEVICES) + 1, 65536 - MOST_DEVICES),
  fleetListen: address,
};

/** `source` says in errors where the value came from. */
export function checkVmSettings(value: unknown, source = "the VM's settings"): VmSettings {
  const invalid = (cause: string): DroidkilnError =>
    new DroidkilnError("VM_SETTINGS", `In ${source}, ${cause}`, "docs/vm.md lists the settings.");
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw invalid("an object is expected.");
  for (const [key, given] of Object.entries(value)) {
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!rule) throw invalid(`"${key}" is unknown.${suggest(key, Object.keys(rules))}`);
    if (given !== undefined && !rule[1](given)) throw invalid(`${key} must be ${rule[0]}.`);
  }
  const settings = value as VmSettings;
  if (settings.certificates && !settings.domain) throw invalid("certificates needs a domain.");
  return { ...settings, domain: settings.domain?.toLowerCase() };
}

function tokenFile(path: string, token: string): VmFile {
  return { path, content: `${requireToken(token, "A device's token")}\n`, mode: "0600" };
}

/** What cloud-init, or anything else, writes to give a new VM its settings. */
export function vmFiles(args: VmArgs = {}): VmFile[] {
  const { token, tokens = [], fleetKeys, ...settings } = args;
  const content = `${canonicalJson({ version: 1, ...checkVmSettings(settings) })}\n`;
  return [
    { path: vmPaths.settings, content, mode: "0644" },
    ...(token === undefined ? [] : [tokenFile(vmPaths.token, token)]),
    ...tokens.map((own, index) => tokenFile(`${vmPaths.token}.${index + 1}`, own)),
    ...(fleetKeys ? [{ path: vmPaths.fleetKeys, content: fleetKeys, mode: "0600" } as const] : []),
  ];
}
