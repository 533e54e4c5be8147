import type { Package } from "../system/packages.ts";
import type { Activity } from "../system/screens.ts";
import type { System } from "../system/system.ts";
import { type Arguments, Thrown } from "./call.ts";

export interface Intent {
  action?: string;
  category?: string;
  data?: string;
  package?: string;
  component?: string;
  type?: string;
  extras: Map<string, string | number | boolean>;
  /** The options of the command itself. */
  options: Map<string, string>;
}

const MAIN = "android.intent.action.MAIN";
const VIEW = "android.intent.action.VIEW";
export const HOME = "android.intent.category.HOME";

const EXTRA = /^(-e|--e[szilfu])$/;
const INTENT_FLAGS = ["--activity-clear-top", "--activity-clear-task", "--receiver-foreground"];
const VALUED = ["-a", "-c", "-d", "-f", "-n", "-p", "-t", "--user"];

function extraValue(option: string, value: string): string | number | boolean {
  if (option === "--ez") {
    if (/^(t|true|f|false|\d+)$/i.test(value)) return !/^(f|false|0+)$/i.test(value);
    throw new Thrown(`Invalid boolean value: ${value}`);
  }
  if (!/^--e[ilf]$/.test(option)) return value;
  const number = Number(value);
  const whole =
    /^-?(\d+|0x[\da-f]+)$/i.test(value) && (option === "--el" || number === (number | 0));
  if (option === "--ef" ? Number.isFinite(number) : whole) return number;
  throw new Thrown(`For input string: "${value}"`, "NumberFormatException");
}

/** Intent.parseCommandArgs. */
export function parseIntent(args: Arguments, flags: string[] = []): Intent {
  const options = new Map<string, string>();
  const extras: Intent["extras"] = new Map();
  while (/^-./.test(args.rest[0] ?? "")) {
    const option = args.required();
    if (EXTRA.test(option)) extras.set(args.required(), extraValue(option, args.required()));
    else if (VALUED.includes(option)) options.set(option, args.required());
    else if ([...flags, ...INTENT_FLAGS].includes(option)) options.set(option, "");
    else throw new Thrown(`Unknown option: ${option}`);
  }
  const [action, category, data, name, component] = ["-a", "-c", "-d", "-p", "-n"].map((option) =>
    options.get(option),
  );
  const intent = {
    action,
    category,
    data,
    package: name,
    component,
    type: options.get("-t"),
    extras,
    options,
  };
  if (component?.includes("/") === false) throw new Thrown(`Bad component name: ${component}`);
  const last = args.next();
  if (last === undefined) {
    if (!(action ?? category ?? data ?? name ?? component)) throw new Thrown("No intent supplied");
    return intent;
  }
  if (last.includes(":")) return { ...intent, data: last };
  return {
    ...intent,
    action: action ?? MAIN,
    category: category ?? "android.intent.category.LAUNCHER",
    ...(last.includes("/") ? { component: last } : { package: last }),
  };
}

export function describeIntent(intent: Intent, flags?: string): string {
  const { action, category, data, component } = intent;
  const parts = {
    act: action,
    cat: category && `[${category}]`,
    dat: data,
    typ: intent.type,
    flg: flags,
  };
  const shown = Object.entries({ ...parts, pkg: intent.package, cmp: component });
  return `Intent { ${shown.flatMap(([key, value]) => (value ? `${key}=${value}` : [])).join(" ")}${intent.extras.size > 0 ? " (has extras)" : ""} }`;
}

export function activityNamed(component: string): Activity {
  const [name = "", className = ""] = component.split("/");
  return { package: name, class: className.startsWith(".") ? name + className : className };
}

export function resolveIntent(intent: Intent, { packages }: System): Activity | undefined {
  if (intent.component) {
    const activity = activityNamed(intent.component);
    const exists = packages.find(activity.package)?.activities.includes(activity.class);
    return exists ? activity : undefined;
  }
  if (intent.category === HOME) return packages.home;
  if (intent.data !== undefined) {
    const scheme = intent.data.split(":")[0] ?? "";
    const opens = ({ name, schemes }: Package) =>
      schemes.includes(scheme) && (intent.package ?? name) === name;
    const viewer = (intent.action ?? VIEW) === VIEW ? packages.all.findLast(opens) : undefined;
    return viewer && { package: viewer.name, class: viewer.activities[0] ?? "" };
  }
  // No app here has a LEANBACK_LAUNCHER activity.
  if (intent.category?.endsWith(".LEANBACK_LAUNCHER")) return undefined;
  const settings = intent.action === "android.settings.SETTINGS";
  const found = packages.find(settings ? "com.android.settings" : (intent.package ?? ""));
  const [first] = found?.activities ?? [];
  return found && first && found.launchable ? { package: found.name, class: first } : undefined;
}
