import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { InstallFailure, type Package, type Session } from "../system/packages.ts";
import { shortName } from "../system/screens.ts";
import type { System } from "../system/system.ts";
import { type Call, type Command, Exit, notImitated, Thrown, withVerbs } from "./call.ts";
import { activityNamed, HOME, parseIntent, resolveIntent } from "./intent.ts";
import { changePermission, runtimePermissions } from "./permissions.ts";

function installOptions({ args }: Call, { api }: System): Map<string, string> {
  const flags = ["-r", "-R", "-t", "-g", "-d", "-f", "--dont-kill", "--full"];
  if (api >= 34) flags.push("--bypass-low-target-sdk-block");
  return args.options(flags, ["-S", "-i", "--user", "--abi", "--install-reason"]);
}

function sessionOf({ args }: Call, { packages }: System): Session {
  const id = args.required();
  const session = packages.sessions.get(Number(id));
  if (!session) throw new Thrown(`Caller has no access to session ${id}`, "SecurityException");
  return session;
}

/** doWriteSplit: takes the file at the next argument, or else `size` bytes of standard input. */
async function write(call: Call, system: System, target: string, size?: string): Promise<number> {
  const path = call.args.next() ?? "-";
  const file = system.machine.path(resolve(call.cwd, path));
  if (path === "-" && !(Number(size) > 0)) throw new Exit(1, "Error: must specify a APK size");
  // SELinux keeps the system server out of shared storage.
  if (path !== "-" && (!existsSync(file) || /^\/(sdcard|storage)\//.test(path))) {
    const advice = "Consider using a file under /data/local/tmp/";
    throw new Exit(
      255,
      `Error: Unable to open file: ${path}\n${advice}\nError: Can't open file: ${path}`,
    );
  }
  const output = createWriteStream(system.machine.path(target));
  await pipeline(path === "-" ? call.read(Number(size)) : createReadStream(file), output);
  return output.bytesWritten;
}

async function commit(call: Call, system: System, session: Session): Promise<void> {
  try {
    const added = await system.packages.commit(session);
    const { name } = added;
    if (session.flags.has("-g"))
      system.appData.update(name, { granted: runtimePermissions(added, system) });
    system.log.write("I", "PackageManager", `Installed ${name}`);
    system.screens.stop(name);
    call.print("Success");
  } catch (error) {
    if (!(error instanceof InstallFailure)) throw error;
    call.print(`Failure [${error.message}]`);
    throw new Exit(1);
  }
}

const list: Command = ({ args, print }, { packages, properties }) => {
  const kind = args.next();
  if (kind === "features") {
    const tv = properties.get("ro.build.characteristics").includes("tv");
    const features = tv
      ? ["software.leanback", "hardware.type.television"]
      : ["hardware.touchscreen"];
    return print(...features.map((feature) => `feature:android.${feature}`));
  }
  if (kind === "instrumentation") {
    for (const { name, instrumentation: test } of packages.all) {
      if (test) print(`instrumentation:${name}/${test.name} (target=${test.targetPackage})`);
    }
    return;
  }
  if (kind !== "packages" && kind !== "package") throw notImitated(`pm list ${kind}`);
  const refuse = (option: string) => new Exit(255, `Error: Unknown option: ${option}`);
  const flags = ["-3", "-s", "-f", "-e", "-u", "--show-versioncode"];
  const options = args.options(flags, ["--user"], refuse);
  const filter = args.next() ?? "";
  for (const { name, system, paths, versionCode } of packages.all) {
    if (!name.includes(filter) || options.has(system ? "-3" : "-s")) continue;
    const version = options.has("--show-versioncode") ? ` versionCode:${versionCode}` : "";
    print(`package:${options.has("-f") ? `${paths[0]}=` : ""}${name}${version}`);
  }
};

function packageOf({ args }: Call, { packages }: System) {
  args.options(["-k"], ["--user"]);
  return packages.find(args.required());
}

function wipe(name: string, { screens, appData, notifications }: System): void {
  screens.stop(name);
  appData.clear(name);
  notifications.cancelAll(name);
}

/** PackageManagerShellCommand. */
export const packageManager = withVerbs({
  list,
  grant: changePermission(true),
  revoke: changePermission(false),
  path(call, system) {
    const found = packageOf(call, system);
    if (!found) throw new Exit(1);
    call.print(...found.paths.map((path) => `package:${path}`));
  },
  async install(call, system) {
    const options = installOptions(call, system);
    const session = system.packages.createSession(new Set(options.keys()));
    try {
      await write(call, system, `${session.folder}/base.apk`, options.get("-S"));
      await commit(call, system, session);
    } finally {
      system.packages.abandon(session);
    }
  },
  "install-create"(call, system) {
    const { id } = system.packages.createSession(new Set(installOptions(call, system).keys()));
    call.print(`Success: created install session [${id}]`);
  },
  async "install-write"(call, system) {
    const size = call.args.options([], ["-S"]).get("-S");
    const { folder } = sessionOf(call, system);
    const name = call.args.required();
    if (name !== basename(name) || /^\.\.?$/.test(name)) throw new Thrown(`Invalid name: ${name}`);
    call.print(`Success: streamed ${await write(call, system, `${folder}/${name}`, size)} bytes`);
  },
  "install-commit": (call, system) => commit(call, system, sessionOf(call, system)),
  "install-abandon"(call, system) {
    system.packages.abandon(sessionOf(call, system));
    call.print("Success");
  },
  uninstall(call, system) {
    const name = packageOf(call, system)?.name;
    const removed = name !== undefined && system.packages.uninstall(name);
    call.print(removed ? "Success" : "Failure [DELETE_FAILED_INTERNAL_ERROR]");
    if (!removed) throw new Exit(1);
    wipe(name, system);
  },
  clear(call, system) {
    const found = packageOf(call, system);
    if (!found) throw new Exit(1, "Failed");
    wipe(found.name, system);
    call.print("Success");
  },
  "resolve-activity"({ args, print }, system) {
    const activity = resolveIntent(parseIntent(args, ["--brief", "--components"]), system);
    const match = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false";
    print(...(activity ? [match, shortName(activity)] : ["No activity found"]));
  },
  "query-activities"({ args, print }, { packages }) {
    const { category = "", options, package: only } = parseIntent(args, ["--components"]);
    const matches: Record<string, Package[]> = {
      [HOME]: packages.homeApps,
      "android.intent.category.LAUNCHER": packages.all.filter(({ launchable }) => launchable),
      "android.intent.category.LEANBACK_LAUNCHER": [],
    };
    const found = matches[category]?.filter(({ name }) => name === (only ?? name));
    if (!found || !options.has("--components"))
      throw notImitated("any query but --components for HOME and the launchers");
    const lines = found.map(({ name, activities: [first = ""] }) =>
      shortName({ package: name, class: first }),
    );
    // Every system has this one, last for its low priority.
    if (category === HOME) lines.push("com.android.settings/.FallbackHome");
    print(...(lines.length > 0 ? lines : ["No activities found"]));
  },
  "set-home-activity"({ args, print }, system) {
    args.options([], ["--user"]);
    const component = args.required();
    const activity = activityNamed(component);
    if (!system.packages.homeApps.some(({ activities }) => activities.includes(activity.class))) {
      print(`java.lang.IllegalArgumentException: Component ${component} cannot be home on user 0`);
      throw new Exit(1);
    }
    system.packages.chooseHome(activity.package);
    system.emit("redraw");
    print("Success");
  },
  // There is no code to compile.
  "bg-dexopt-job": ({ print }, { api }) => (api >= 29 ? print("Success") : undefined),
});
