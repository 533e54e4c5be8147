import { join as joinWords, quote } from "shlex";
import type { AdbClient } from "../../android/adb-client.ts";
import { SERVER_PACKAGE, TEST_PACKAGE } from "./installation.ts";

const LOG_FILE = "/data/local/tmp/droidkiln-tree-server.log";
const OWNER = /^owner (\d+)$/m;

const instrument = joinWords([
  ...["am", "instrument", "-w", "-e", "disableAnalytics", "true"],
  ...["-e", "DISABLE_SUPPRESS_ACCESSIBILITY_SERVICES", "true"],
  `${TEST_PACKAGE}/androidx.test.runner.AndroidJUnitRunner`,
]);
const stop = ["am", "force-stop", SERVER_PACKAGE];

/** ActivityManager logs this before it starts a test's process, which is well before that needs the slot. */
const untilOtherTestStarts = joinWords([
  ...["logcat", "-b", "system", "-T", "1", "-m", "1"],
  ...["-e", `Force stopping (?!${SERVER_PACKAGE} ).*: start instr`],
]);

/**
 * Starts the server so that it outlives this connection. A device has one UiAutomation slot, and
 * tests are started by tools that we never see, so the watch for them has to run in the guest.
 */
export async function launchServer(guest: AdbClient): Promise<void> {
  const script = [
    `${untilOtherTestStarts} >/dev/null 2>&1 & watch=$!`,
    `{ ${instrument}; echo ended; kill $watch; } & echo "owner $!"`,
    `wait $watch && ${joinWords(stop)}`,
  ].join("\n");
  // The trap comes first, because adbd hangs up as soon as this line returns.
  await guest.shell(
    `trap '' HUP; rm -f ${LOG_FILE}; sh -c ${quote(script)} >${LOG_FILE} 2>&1 </dev/null &`,
  );
}

export async function stopServer(guest: AdbClient): Promise<void> {
  await guest.run(stop);
}

async function readLog(guest: AdbClient): Promise<string> {
  return (await guest.shell(`cat ${LOG_FILE}`)).stdout.toString();
}

/** What the last launch printed, if it has ended. */
export async function lastWords(guest: AdbClient): Promise<string | undefined> {
  const log = (await readLog(guest)).replace(OWNER, "");
  return /^([^]*)^ended$/m.exec(log)?.[1]?.trim().slice(-500);
}

/** `am` holds the server's link to Android, and dies with adbd. The server then still answers, but is blind. */
export async function isOrphaned(guest: AdbClient): Promise<boolean> {
  const [, pid] = OWNER.exec(await readLog(guest)) ?? [];
  // Not a test of /proc, where root's processes are hidden.
  return pid !== undefined && /no such process/i.test((await guest.shell(`kill -0 ${pid}`)).stderr);
}

/** The package of a running instrumentation that is not ours. */
export async function otherInstrumentation(guest: AdbClient): Promise<string | undefined> {
  const { stdout } = await guest.shell("dumpsys activity processes | grep ActiveInstrumentation");
  return [...stdout.toString().matchAll(/ActiveInstrumentation\{\S+ \{([^/]+)\/\S+\} \d+ procs/g)]
    .map(([, name]) => name)
    .find((name) => name !== TEST_PACKAGE);
}
