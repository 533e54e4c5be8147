import type { Activity } from "../system/screens.ts";
import type { System } from "../system/system.ts";
import { type Arguments, Thrown } from "./call.ts";

export interface Intent {
  action?: string;
  category?: string;
  data?: string;
  package?: string;
  component?: string;
  /** The options of the command itself. */
  options: Map<string, string>;
}

const MAIN = "android.intent.action.MAIN";
export const HOME = "android.intent.category.HOME";

/** Intent.parseCommandArgs. Extras are accepted and dropped. */
export function parseIntent(args: Arguments, flags: string[] = []): Intent {
  for (let at; (at = args.rest.findIndex((word) => /^(-e|--e[szilfu])$/.test(word))) >= 0;) {
    args.rest.splice(at, 3);
  }
  const options = args.options(
    [...flags, "--activity-clear-top", "--activity-clear-task", "--receiver-foreground"],
    ["-a", "-c", "-d", "-f", "-n", "-p", "-t", "--user"],
    (option) => new Thrown(`Unknown option: ${option}`),
  );
  const [action, category, data, name, component] = ["-a", "-c", "-d", "-p", "-n"].map((option) =>
    options.get(option),
  );
  const intent = { action, category, data, package: name, component, options };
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
  const parts = { act: action, cat: category && `[${category}]`, dat: data, flg: flags };
  const shown = Object.entries({ ...parts, pkg: intent.package, cmp: component });
  return `Intent { ${shown.flatMap(([key, value]) => (value ? `${key}=${value}` : [])).join(" ")} }`;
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
  const settings = intent.action === "android.settings.SETTINGS";
  const found = packages.find(settings ? "com.android.settings" : (intent.package ?? ""));
  const [first] = found?.activities ?? [];
  return found && first && found.launchable ? { package: found.name, class: first } : undefined;
}
