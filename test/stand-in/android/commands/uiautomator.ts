import { resolve } from "node:path";
import { ALREADY_REGISTERED } from "../automation/automation.ts";
import { stockXml } from "../ui/xml.ts";
import { type Command, Exit, notImitated } from "./call.ts";

const [QUIET_MS, LIMIT_MS] = [1000, 10_000];

/** DumpCommand.java. Its two errors end with status 0, and leave an older file as it was. */
export const uiautomator: Command = async (call, system) => {
  const { automation, screens, log } = system;
  const verb = call.args.next();
  if (verb !== "dump") throw notImitated(`uiautomator ${verb}`);
  const named = call.args.rest.findLast((word) => !word.startsWith("-"));
  const file = resolve(call.cwd, named ?? "/sdcard/window_dump.xml");
  if (!automation.connect(call)) {
    // RuntimeInit logs an uncaught exception and kills its own process.
    log.write("E", "AndroidRuntime", ALREADY_REGISTERED, "crash");
    throw new Exit(137, "Killed");
  }
  try {
    const idle = automation.waitForIdle(QUIET_MS, LIMIT_MS, Date.now());
    if (!(await Promise.race([idle, call.closed.then(() => false)]))) {
      throw new Exit(0, "ERROR: could not get idle state.");
    }
    const window = automation.root();
    if (!window) throw new Exit(0, "ERROR: null root node returned by UiTestAutomationBridge.");
    const xml = stockXml(window, screens.rotation);
    // The dumper only logs a file that it cannot write, such as /dev/tty where there is no terminal.
    if (!(await call.save(file, xml)))
      log.write("E", "AccessibilityNodeInfoDumper", "failed to dump window to file");
    call.print(`UI hierchary dumped to: ${file}`);
  } finally {
    automation.disconnect(call);
  }
};
