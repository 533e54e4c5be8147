// The systemd unit that starts a fleet's keeper when the host boots. The keeper then starts the devices.
import { existsSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { homedir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { FLEET_BUNDLE, fleetFolder } from "../../../schemas/fleet-host.ts";
import { keyOf } from "../../../schemas/hash.ts";
import { renderUnit } from "../../display/systemd.ts";
import { pollUntil } from "../../host/deadline.ts";
import { remove } from "../../host/files.ts";
import { run } from "../../host/run.ts";
import { lastingVariables } from "./processes.ts";

const MANAGER_TIMEOUT_MS = 10_000;

const isRoot = (): boolean => process.getuid?.() === 0;
const targetOf = (): string => (isRoot() ? "multi-user.target" : "default.target");

/** The link is what `systemctl enable` would make. That needs the user's bus, which an SSH command may lack. */
function filesOf(home: string, fleet: string): { unit: string; link: string } {
  const folder = isRoot() ? "/etc/systemd/system" : join(homedir(), ".config/systemd/user");
  const name = `droidkiln-fleet-${fleet}-${keyOf(home).slice(-8)}.service`;
  return { unit: join(folder, name), link: join(folder, `${targetOf()}.wants`, name) };
}

/** One word of a setting that takes C escapes and specifiers. */
function quoted(word: string): string {
  const hex = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return `"${word.replace(/["\\]|[^ -\uffff]/g, hex).replaceAll("%", "%%")}"`;
}

function bootUnit(home: string, fleet: string, variables: NodeJS.ProcessEnv): string {
  const bundle = join(fleetFolder(home, fleet), FLEET_BUNDLE);
  // systemd refuses a program with a quote in its path, and the colon keeps it from expanding `$`.
  const words = [process.execPath, bundle, "keep", home, fleet].map(quoted);
  return renderUnit({
    Unit: {
      Description: `droidkiln's fleet ${fleet}`,
      ...(isRoot() && { After: "network.target remote-fs.target" }),
    },
    Service: {
      ExecStart: [":/usr/bin/env", ...words].join(" "),
      Environment: Object.entries(variables).map(([name, value]) => quoted(`${name}=${value}`)),
      Restart: "on-failure",
      RestartSec: 5,
      // The next `pulumi up` brings a new keeper, and the devices must outlive this one.
      KillMode: "process",
    },
    Install: { WantedBy: targetOf() },
  });
}

const succeeds = (program: string, args: string[]): Promise<boolean> =>
  run(program, args).then(
    () => true,
    () => false,
  );

const hasSystemd = (): boolean => existsSync("/run/systemd/system");
const lingers = (): boolean => existsSync(`/var/lib/systemd/linger/${userInfo().username}`);
const managerRuns = (): Promise<boolean> =>
  succeeds("systemctl", ["is-active", `user@${userInfo().uid}.service`]);

/** A user's units start at boot only if that user lingers. Returns why this one's cannot. */
async function linger(): Promise<string | undefined> {
  const { username, uid } = userInfo();
  const enable = ["--no-ask-password", "enable-linger", username];
  if (!lingers() && !(await succeeds("loginctl", enable)))
    return `root must first run \`loginctl enable-linger ${username}\``;
  if (await pollUntil(managerRuns, MANAGER_TIMEOUT_MS)) return undefined;
  return `user@${uid}.service does not run, as where libpam-systemd is missing`;
}

/** Starts nothing now. Returns why the fleet will not come back after a reboot, if it will not. */
export async function installBootUnit(home: string, fleet: string): Promise<string | undefined> {
  if (!hasSystemd()) return "the host does not run systemd";
  const obstacle = isRoot() ? undefined : await linger();
  if (obstacle) return obstacle;
  const { unit, link } = filesOf(home, fleet);
  try {
    await mkdir(dirname(link), { recursive: true });
    await writeFile(unit, bootUnit(home, fleet, lastingVariables()), { flush: true });
    if (!existsSync(link)) await symlink(unit, link);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Whether it is missing although the host allows it, as after root has let the user linger. */
export async function isBootUnitDue(home: string, fleet: string): Promise<boolean> {
  if (!hasSystemd() || existsSync(filesOf(home, fleet).link)) return false;
  return isRoot() || (lingers() && managerRuns());
}

export async function removeBootUnit(home: string, fleet: string): Promise<void> {
  const { unit, link } = filesOf(home, fleet);
  if (!existsSync(unit)) return;
  await remove(link);
  await remove(unit);
}
