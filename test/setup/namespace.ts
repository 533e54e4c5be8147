import { userInfo } from "node:os";
import { run } from "../../runtime/host/run.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { askForSudo, say } from "../../scripts/setup/terminal.ts";

const withLoopback = [
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

/** Why a prefix does not work here, or nothing if it does. */
function obstacleTo([program = "", ...args]: string[]): Promise<string | undefined> {
  return run(program, [...args, "true"]).then(() => undefined, messageOf);
}

/** Root makes the namespace, and the command then runs as the caller again. */
function throughSudo(sudo: string[]): string[] {
  const { uid, gid, username, homedir } = userInfo();
  const { PATH, HOME = homedir } = process.env;
  return [
    ...[...sudo, "--preserve-env", "unshare", "--net", ...withLoopback],
    ...["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--init-groups"],
    ...["env", `PATH=${PATH}`, `HOME=${HOME}`, `USER=${username}`, `LOGNAME=${username}`],
  ];
}

/**
 * The words that run a command, as the current user, in a new network namespace that has only
 * loopback. Nothing in it can be reached from outside, and nothing can leave it.
 */
export async function privateNetwork(): Promise<string[]> {
  const isRoot = process.getuid?.() === 0;
  const direct = isRoot
    ? ["unshare", "--net", ...withLoopback]
    : [
        ...["unshare", "--net", "--map-current-user", "--keep-caps", ...withLoopback],
        ...["setpriv", "--ambient-caps=-all", "--inh-caps=-all"],
      ];
  const obstacle = await obstacleTo(direct);
  if (!obstacle) return direct;
  const message = `The tests need a network namespace, and cannot make one (${obstacle}).`;
  // Ubuntu 24.04 and later give an ordinary user's namespaces no capabilities.
  if (!isRoot) {
    say(message);
    const sudo = await askForSudo("Make it with sudo? The tests still run as you.");
    if (sudo) return throughSudo(sudo);
  }
  throw new DroidkilnError(
    "NAMESPACE_UNAVAILABLE",
    message,
    "Allow sudo or user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0). " +
      "A container needs --privileged.",
  );
}
