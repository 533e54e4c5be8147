import { join as joinWords } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { intentFailure } from "../../android/dumps.ts";
import { launcherEntries, MAIN_ACTION, requirePackage } from "../../android/packages.ts";
import { act } from "../act.ts";
import { badArguments, type Handler } from "../context.ts";

const verbs = { activity: ["start", "-W"], broadcast: ["broadcast"], service: ["startservice"] };
/** NEW_TASK and RESET_TASK_IF_NEEDED, with which a launcher brings a running app forward. */
const AS_LAUNCHER = "0x10200000";
const INTENT_TIMEOUT_MS = 90_000;

async function send(guest: AdbClient, to: keyof typeof verbs, words: string[]): Promise<string> {
  const { status, stdout, stderr } = await guest.shell(joinWords(["am", ...verbs[to], ...words]), {
    timeoutMs: INTENT_TIMEOUT_MS,
  });
  const output = `${stdout.toString()}${stderr}`;
  const failure = intentFailure(output) ?? (status === 0 ? undefined : output.trim().slice(-500));
  if (failure === undefined) return output;
  if (/unable to resolve|does not exist|not found/i.test(failure))
    throw new DroidkilnError(
      "ACTIVITY_NOT_FOUND",
      `No app takes this intent: ${failure}`,
      "Install one that does, or check the names.",
    );
  throw new DroidkilnError(
    "INTENT_REFUSED",
    `Android refused the intent: ${failure}`,
    "Only what an app exports can be started from outside.",
  );
}

const option = (flag: string, value: string | undefined): string[] =>
  value === undefined ? [] : [flag, value];

function extraFlag(value: string | number | boolean): string {
  if (typeof value !== "number") return typeof value === "string" ? "--es" : "--ez";
  if (!Number.isSafeInteger(value)) return "--ef";
  return value === (value | 0) ? "--ei" : "--el";
}

export const intent: Handler<"intent"> = (
  { to, categories = [], extras = {}, report, ...parts },
  context,
) => {
  if (!(parts.action ?? parts.component ?? parts.data))
    throw badArguments(
      "An intent needs an `action`, a `component` or `data`.",
      "To open an app, use `launch`.",
    );
  const words = [
    ...option("-a", parts.action),
    ...option("-d", parts.data),
    ...option("-t", parts.mimeType),
    ...option("-p", parts.package),
    ...option("-n", parts.component),
    ...categories.flatMap((category) => ["-c", category]),
    ...Object.entries(extras).flatMap(([name, value]) => [extraFlag(value), name, String(value)]),
  ];
  return act(context, { report }, async () => {
    const [answer] =
      /^Broadcast completed: .*/m.exec(await send(context.session().guest, to, words)) ?? [];
    return `${answer ?? "Sent the intent"}.`;
  });
};

export const openUrl: Handler<"openUrl"> = ({ url, package: name, report }, context) =>
  act(context, { report }, async () => {
    await send(context.session().guest, "activity", [
      "-a",
      "android.intent.action.VIEW",
      "-d",
      url,
      ...option("-p", name),
    ]);
    return "Opened the address.";
  });

export const launch: Handler<"launch"> = async ({ package: name, restart, report }, context) => {
  const { guest } = context.session();
  const entry = (await launcherEntries(guest)).find((it) => it.package === name);
  if (!entry) {
    await requirePackage(guest, name);
    throw new DroidkilnError(
      "ACTIVITY_NOT_FOUND",
      `${name} has no activity for a launcher.`,
      "Start one of its components with `intent`.",
    );
  }
  return act(context, { report }, async () => {
    if (restart) await guest.run(["am", "force-stop", name]);
    await send(guest, "activity", [
      "-a",
      MAIN_ACTION,
      "-c",
      entry.category,
      "-f",
      AS_LAUNCHER,
      "-n",
      entry.component,
    ]);
    return `Launched ${name}.`;
  });
};
