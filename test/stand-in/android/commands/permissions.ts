import type { Package } from "../system/packages.ts";
import type { System } from "../system/system.ts";
import { type Command, Exit, Thrown } from "./call.ts";

/** Those of the platform's manifest with protection level "dangerous", by their first API level. */
const RUNTIME: Record<number, string> = {
  23: `ACCESS_COARSE_LOCATION ACCESS_FINE_LOCATION BODY_SENSORS CALL_PHONE CAMERA GET_ACCOUNTS
    READ_CALENDAR READ_CALL_LOG READ_CONTACTS READ_EXTERNAL_STORAGE READ_PHONE_STATE READ_SMS
    RECEIVE_SMS RECORD_AUDIO SEND_SMS WRITE_CALENDAR WRITE_CONTACTS WRITE_EXTERNAL_STORAGE`,
  29: "ACCESS_BACKGROUND_LOCATION ACCESS_MEDIA_LOCATION ACTIVITY_RECOGNITION",
  31: "BLUETOOTH_CONNECT BLUETOOTH_SCAN",
  33: "POST_NOTIFICATIONS READ_MEDIA_AUDIO READ_MEDIA_IMAGES READ_MEDIA_VIDEO",
};

function firstLevel(permission: string): number | undefined {
  const name = /^android\.permission\.(\w+)$/.exec(permission)?.[1] ?? "?";
  const found = Object.entries(RUNTIME).find(([, names]) => names.split(/\s+/).includes(name));
  return found && Number(found[0]);
}

export const runtimePermissions = ({ permissions }: Package, { api }: System): string[] =>
  permissions.filter((permission) => (firstLevel(permission) ?? Infinity) <= api);

/** runGrantRevokePermission, and the checks of PermissionManagerService. */
export const changePermission =
  (grant: boolean): Command =>
  ({ args }, system) => {
    const { packages, appData, screens, api } = system;
    args.options([], ["--user"]);
    const [name, permission] = args.rest;
    if (!name || !permission)
      throw new Exit(1, `Error: no ${name ? "permission" : "package"} specified`);
    const found = packages.find(name);
    // Android 13 only logs this, and succeeds.
    if (!found && api >= 33)
      return system.log.write("E", "PackageManager", `Unknown package: ${name}`);
    if (!found) throw new Thrown(`Unknown package: ${name}`);
    if (!permission.startsWith("android.permission.") || (firstLevel(permission) ?? 0) > api) {
      throw new Thrown(`Unknown permission: ${permission}`);
    }
    if (!found.permissions.includes(permission)) {
      throw new Thrown(
        `Package ${name} has not requested permission ${permission}`,
        "SecurityException",
      );
    }
    if (!firstLevel(permission)) {
      throw new Thrown(
        `Permission ${permission} is not a changeable permission type`,
        "SecurityException",
      );
    }
    const { granted } = appData.of(name);
    const others = granted.filter((held) => held !== permission);
    appData.update(name, { granted: grant ? [...others, permission] : others });
    // An app is killed when it loses a permission.
    if (!grant && granted.includes(permission)) screens.stop(name);
  };

/** Settings.dumpPackageLPr. Android 9 lists a runtime permission only once it is granted. */
export function dumpPackage(system: System, name = ""): string[] {
  const found = system.packages.find(name);
  if (!found) return [`Unable to find package: ${name}`];
  const { granted } = system.appData.of(name);
  const runtime = runtimePermissions(found, system);
  const section = (indent: string, title: string, lines: string[]) =>
    lines.length > 0
      ? [`${indent}${title} permissions:`, ...lines.map((line) => `${indent}  ${line}`)]
      : [];
  const splits = found.paths.map((path) => path.replace(/^.*\/(split_)?|\.apk$/g, ""));
  return [
    "Packages:",
    `  Package [${name}] (4c5e7a1):`,
    `    codePath=${found.paths[0]?.replace(/\/[^/]+$/, "")}`,
    `    versionCode=${found.versionCode} minSdk=${found.minSdk} targetSdk=${found.targetSdk}`,
    `    versionName=${found.versionName ?? "null"}`,
    `    splits=[${found.system ? "base" : splits.join(", ")}]`,
    `    flags=[ ${found.system ? "SYSTEM " : ""}HAS_CODE ALLOW_CLEAR_USER_DATA ]`,
    ...section("    ", "requested", found.permissions),
    ...section(
      "    ",
      "install",
      found.permissions.filter((held) => !firstLevel(held)).map((held) => `${held}: granted=true`),
    ),
    "    User 0: ceDataInode=1 installed=true hidden=false suspended=false enabled=0",
    ...section(
      "      ",
      "runtime",
      runtime
        .filter((held) => system.api >= 29 || granted.includes(held))
        .map(
          (held) =>
            `${held}: granted=${granted.includes(held)}${system.api >= 29 ? ", flags=[ USER_SENSITIVE_WHEN_GRANTED|USER_SENSITIVE_WHEN_DENIED]" : ""}`,
        ),
    ),
  ];
}
