import { quote } from "shlex";
import type { AdbClient } from "../../android/adb-client.ts";

/** Android gives apps the user ids from here up. adbd's is lower. */
const APP_UIDS = "10000-2147483647";

function scriptFor(ports: number[]): string {
  const rules = ports.flatMap((port) => [
    `INPUT ! -i lo -p tcp --dport ${port} -j DROP`,
    // A connection to any of the guest's own addresses goes through lo.
    `OUTPUT -o lo -p tcp --dport ${port} -m owner --uid-owner ${APP_UIDS} -j REJECT`,
  ]);
  const lines = ["iptables", "ip6tables"].flatMap((tool) =>
    rules.map((rule) => `${tool} -w -C ${rule} 2>/dev/null || ${tool} -w -I ${rule} || exit 1`),
  );
  return [...lines, "echo closed"].join("\n");
}

/** Leaves `ports` to adbd alone until the next boot. Needs a system that allows root. */
export async function closePorts(guest: AdbClient, ports: number[]): Promise<boolean> {
  const script = scriptFor(ports);
  const works = async (line: string): Promise<boolean> =>
    (await guest.shell(line)).stdout.includes("closed");
  // Restarting adbd comes last, because that drops everyone's connections.
  if (!(await guest.isRoot()) && (await works(`echo ${quote(script)} | su 0`))) return true;
  return (await guest.becomeRoot()) && works(script);
}
