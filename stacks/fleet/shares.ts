import { isIP } from "node:net";
import { invalidFleet, refuseUnknown, requireWhole, type FleetHostArgs } from "./args.ts";

const KNOWN = [
  "ssh",
  "docker",
  "address",
  "name",
  "count",
  "overcommit",
  "authorizedKeysFile",
  "startAtBoot",
];
const SSH_KNOWN = ["host", "hostKey", "privateKey", "privateKeyPassword", "home"];
const LONGEST_LABEL = 30;

/** One host's part of a fleet. */
export interface Share {
  host: FleetHostArgs;
  /** Empty for this machine. */
  label: string;
  devices: string[];
}

function requireTexts(what: string, values: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(values))
    if (value !== undefined && typeof value !== "string")
      throw invalidFleet(`The \`${key}\` of ${what} must be one text.`, "Put it in quotes.");
}

/** Stack config has no compiler. */
function checkShape(host: FleetHostArgs): void {
  refuseUnknown("A fleet's host", host, KNOWN);
  const { ssh, docker, address, name, authorizedKeysFile } = host;
  requireTexts("a fleet's host", { docker, address, name, authorizedKeysFile });
  if (!(ssh instanceof Object) || Array.isArray(ssh))
    return requireTexts("a fleet's host", { ssh });
  refuseUnknown("A host's `ssh`", ssh, SSH_KNOWN);
  requireTexts("a host's `ssh`", { ...ssh });
  if (!ssh.host) throw invalidFleet("A host's `ssh` has no `host`.", "Give [USER@]HOST[:PORT].");
}

function check(host: FleetHostArgs): void {
  checkShape(host);
  const { ssh, docker, address, count, overcommit = 1 } = host;
  if (ssh !== undefined && docker !== undefined)
    throw invalidFleet("A host has both `ssh` and `docker`.", 'Write docker: "ssh://USER@HOST".');
  if (ssh === "" || docker === "") throw invalidFleet("A host has an empty name.", "Leave it out.");
  if (count !== undefined) requireWhole("count of a host", count, 0);
  if (typeof overcommit !== "number" || !(overcommit > 0 && overcommit <= 100))
    throw invalidFleet(
      `\`overcommit\` cannot be ${String(overcommit)}.`,
      "Give a number such as 1.5.",
    );
  if (!["undefined", "boolean"].includes(typeof host.startAtBoot))
    throw invalidFleet("`startAtBoot` is neither true nor false.", "Write it without quotes.");
  if (address !== undefined && !isIP(address) && !/^[\w.-]+$/.test(address))
    throw invalidFleet(
      `"${address}" is not a host's address.`,
      "Give a name or an IP address, with no port.",
    );
}

function labelOf({ name, ssh, docker }: FleetHostArgs): string {
  const target = typeof ssh === "object" ? ssh.host : (ssh ?? docker);
  const url = target && URL.parse(target.includes("://") ? target : `ssh://${target}`);
  const text = name ?? (target === undefined ? "" : (url && url.hostname) || "docker");
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join("-").slice(0, LONGEST_LABEL);
}

/** Spreads the devices so that a larger count only adds some, and a smaller one only removes some. */
export function sharesOf(fleet: string, count: number, hosts: FleetHostArgs[]): Share[] {
  hosts.forEach(check);
  const open = hosts.filter((host) => host.count === undefined);
  const rest = count - hosts.reduce((sum, host) => sum + (host.count ?? 0), 0);
  if (rest < 0 || (rest > 0 && open.length === 0)) {
    const message = `The fleet has ${count} devices, and its hosts take ${count - rest}.`;
    throw invalidFleet(message, "Make the counts agree, or have a host with no count of its own.");
  }
  const labels = hosts.map(labelOf);
  const twice = labels.find((label, index) => labels.indexOf(label) !== index);
  if (twice !== undefined) {
    const message = `Two of the fleet's hosts are called "${twice || "this machine"}".`;
    throw invalidFleet(message, "Give each a `name` of its own.");
  }
  return hosts.map((host, index) => {
    const label = labels[index] ?? "";
    const length = host.count ?? Math.ceil((rest - open.indexOf(host)) / open.length);
    const nameOf = (number: number): string => [fleet, label, number].filter(Boolean).join("-");
    return { host, label, devices: Array.from({ length }, (_, each) => nameOf(each + 1)) };
  });
}
