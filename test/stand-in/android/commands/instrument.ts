import { setTimeout as sleep } from "node:timers/promises";
import { ALREADY_REGISTERED, type Run, SERVER_PACKAGE } from "../automation/automation.ts";
import type { System } from "../system/system.ts";
import { type Command, Exit, Thrown } from "./call.ts";
import { activityNamed } from "./intent.ts";

const FLAGS = ["-w", "-r", "--no-window-animation", "--no-hidden-api-checks"];
const NO_AUTOMATION = "java.lang.NullPointerException: UiAutomation is null";

/** Starts the test, and returns the exception that it fails with, if any. */
async function runTest(run: Run, system: System, waits: boolean, extras: Map<string, string>) {
  const { automation, screens } = system;
  // Instrument.java makes a UiAutomationConnection only when it is to wait.
  if (!waits) return NO_AUTOMATION;
  const isServer = run.packages.includes(SERVER_PACKAGE);
  if (!isServer) await sleep(Number(extras.get("delayMs") ?? 500));
  if (!automation.runs.has(run)) return undefined;
  if (!automation.connect(run)) return ALREADY_REGISTERED;
  if (isServer) {
    screens.change({ awake: true });
    await automation.startServer(run);
  } else void sleep(Number(extras.get("holdMs") ?? 0)).then(() => run.end(true));
  return undefined;
}

/**
 * am's Instrument.java. Any test APK but the UiAutomator2 server's is taken for one UiAutomator
 * test, which connects after `-e delayMs N` and stays for `-e holdMs N`.
 */
export const instrument: Command = async ({ args, print, closed }, system) => {
  const { packages, screens, automation, log } = system;
  const extras = new Map<string, string>();
  const flags = new Set<string>();
  while (args.rest[0]?.startsWith("-")) {
    const option = args.required();
    if (option === "-e") extras.set(args.required(), args.required());
    else if (option === "--user") args.required();
    else if (FLAGS.includes(option)) flags.add(option);
    else throw new Exit(0, `Error: Unknown option: ${option}`);
  }
  const named = args.required();
  const test = packages.find(activityNamed(named).package);
  if (!named.includes("/") && !test?.instrumentation)
    throw new Thrown(`No instrumentation found for: ${named}`);
  const component = named.includes("/") ? named : `${named}/${test?.instrumentation?.name}`;
  const refuse = (why: string) => {
    print(
      `INSTRUMENTATION_STATUS: Error=${why}`,
      "INSTRUMENTATION_STATUS: id=ActivityManagerService",
      "INSTRUMENTATION_STATUS_CODE: -1",
    );
    return new Exit(1, `android.util.AndroidException: INSTRUMENTATION_FAILED: ${component}`);
  };
  if (test?.instrumentation?.name !== activityNamed(component).class) {
    throw refuse(`Unable to find instrumentation info for: ComponentInfo{${component}}`);
  }
  const { targetPackage } = test.instrumentation;
  const target = packages.find(targetPackage);
  if (!target) throw refuse(`Unable to find instrumentation target package: ${targetPackage}`);

  // startInstrumentation force-stops the target, and so ends an earlier run.
  log.write(
    "I",
    "ActivityManager",
    `Force stopping ${targetPackage} appid=10100 user=0: start instr`,
  );
  screens.stop(targetPackage);
  const run = automation.begin([targetPackage, test.name], component);
  if (targetPackage === SERVER_PACKAGE && !(target.hasCode && test.hasCode)) run.end(false);
  else {
    const failure = await runTest(run, system, flags.has("-w"), extras);
    if (failure) {
      log.write("E", "TestRunner", failure, "main", run.pid);
      run.end(true);
      if (flags.has("-w"))
        print("There was 1 failure:", failure, "", "FAILURES!!!", "Tests run: 1,  Failures: 1");
      return;
    }
  }
  const finished = await Promise.race([run.ended, closed.then(() => undefined)]);
  // UiAutomationManager drops the connection when its owner, this process, dies. The test lives on.
  automation.disconnect(run);
  if (finished)
    print("", "OK (1 test)", "", ...(flags.has("-r") ? ["INSTRUMENTATION_CODE: -1"] : []));
  else print("INSTRUMENTATION_RESULT: shortMsg=Process crashed.", "INSTRUMENTATION_CODE: 0");
};
