import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Arguments, Result } from "../../../schemas/generated/actions.ts";
import { formatDuration, MIB } from "../../../schemas/sizes.ts";
import { Head, startProcess } from "../../android/process.ts";
import { finishesWithin, withDeadline } from "../../host/deadline.ts";
import type { Context, Handler } from "../context.ts";
import { readConsent } from "../tree/installation.ts";

const MOST_OUTPUT = 4 * MIB;
/** A command that takes longer runs on beside later actions. */
const HOLD_MS = 2000;
const NEEDS_UI_AUTOMATION =
  /\b((am|activity)\s+instrument|uiautomator\s+(dump|runtest|events)|monkey\s)/;

async function run(
  { command, timeoutMs }: Arguments["shell"],
  { session, signal }: Context,
): Promise<Result["shell"]> {
  const { guest, server } = session();
  if (NEEDS_UI_AUTOMATION.test(command) && (await readConsent(guest))) await server.stop();
  const stop = new AbortController();
  const child = await startProcess(guest, command, AbortSignal.any([signal, stop.signal]));
  const [stdout, stderr] = [
    new Head(child.stdout, MOST_OUTPUT),
    new Head(child.stderr, MOST_OUTPUT),
  ];
  const ended = Promise.all([child.exited, stdout.done, stderr.done]).catch(() => {
    throw new DroidkilnError(
      "ADB_FAILED",
      "The connection ended before the command did.",
      "The device may have restarted.",
    );
  });
  const late = (): Error => {
    stop.abort();
    const said = `${stdout.text}${stderr.text}`.trim().slice(-1000);
    const message = `The command did not end in ${formatDuration(timeoutMs)}.${said && ` It last said:\n${said}`}`;
    return new DroidkilnError(
      "SHELL_TIMEOUT",
      message,
      "Raise `timeoutMs`, or run it in the background.",
    );
  };
  const [status] = await withDeadline(ended, timeoutMs, late);
  return {
    status,
    stdout: stdout.text,
    stderr: stderr.text,
    cut: stdout.cut || stderr.cut || undefined,
  };
}

export const shell: Handler<"shell"> = async (args, context) => {
  const { running } = await context.inTurn(async () => {
    const started = run(args, context);
    await finishesWithin(started, HOLD_MS);
    return { running: started };
  });
  return running;
};
