// A guest reaches its emulator's loopback as 10.0.2.2. So each emulator has a network namespace,
// which pasta connects to the outside with ordinary sockets: the host's routes and firewall stay as they are.
import { readFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { DroidkilnError } from "../../schemas/errors.ts";
import { pollUntil } from "../host/deadline.ts";
import { run } from "../host/run.ts";

const START_TIMEOUT_MS = 60_000;

/** From the range for benchmarks, which no real network uses. */
const [GATEWAY, ADDRESS, RESOLVER] = ["198.18.0.1", "198.18.0.2", "198.18.0.3"];

/** The host's resolver may be on its loopback. pasta passes on what is sent here. */
export const RESOLVER_FILE = `nameserver ${RESOLVER}\n`;

/** Link-local, where most clouds hand out credentials, and the two that do so elsewhere: Azure and Alibaba. */
const METADATA_SERVICES = ["169.254.0.0/16", "168.63.129.16", "100.100.100.200"];

/** `inbound` are the `--tcp-ports` options. pasta's child only keeps the namespace alive. */
export function pastaCommand(inbound: string[]): string[] {
  return [
    ...["pasta", "--foreground", "--quiet", "--config-net", "--ipv4-only"],
    ...["--address", ADDRESS, "--netmask", "24", "--gateway", GATEWAY, "--dns-forward", RESOLVER],
    // By default both the gateway and the namespace's loopback lead to the host's loopback.
    ...["--no-map-gw", "--tcp-ns", "none", "--udp-ns", "none"],
    ...["--udp-ports", "none", ...inbound, "--", "sleep", "infinity"],
  ];
}

/** What a guest must not reach, though the host can. */
export function forbiddenDestinations(interfaces = networkInterfaces()): string[] {
  const own = Object.values(interfaces)
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, address }) => family === "IPv4" && !address.startsWith("127."));
  return [...new Set([...METADATA_SERVICES, ...own.map(({ address }) => address)])];
}

/** The process in pasta's namespace, once that has its default route. */
async function awaitNamespace(pasta: number): Promise<number> {
  const unavailable = new DroidkilnError(
    "NETWORK_UNAVAILABLE",
    "pasta did not make a network for the emulator.",
    "An ordinary user must be able to open /dev/net/tun and to make a user namespace, and the devices' ports must be free.",
  );
  const read = (path: string): Promise<string> => readFile(`/proc/${path}`, "utf8");
  let child = "";
  const isRouted = async (): Promise<boolean> => {
    const children = await read(`${pasta}/task/${pasta}/children`).catch(() => {
      throw unavailable;
    });
    [child = ""] = children.split(" ");
    if (!child) return false;
    return /^\S+\t00000000\t/m.test(await read(`${child}/net/route`).catch(() => ""));
  };
  if (await pollUntil(isRouted, START_TIMEOUT_MS)) return Number(child);
  throw unavailable;
}

/** Closes the forbidden routes in pasta's namespace. Returns a process that is in it. */
export async function fence(pasta: number): Promise<number> {
  const inside = await awaitNamespace(pasta);
  const prohibit = ["--target", String(inside), "--net", "ip", "route", "replace", "prohibit"];
  for (const destination of forbiddenDestinations())
    await run("nsenter", [...prohibit, destination]);
  return inside;
}
