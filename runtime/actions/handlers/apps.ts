import { join as joinWords } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { runtimePermissions } from "../../android/dumps.ts";
import { launcherEntries, listPackages, requirePackage } from "../../android/packages.ts";
import type { Handler } from "../context.ts";

/** Older releases print "Failure" and end with status 0. */
async function askPackageManager(guest: AdbClient, words: string[], hint: string): Promise<void> {
  const { status, stdout, stderr } = await guest.shell(joinWords(["pm", ...words]));
  const output = `${stdout.toString()}${stderr}`.trim();
  const [failure] =
    /^(Fail|Error|Operation not allowed|Bad argument|.*[Ee]xception: ).*/m.exec(output) ?? [];
  if (status === 0 && !failure) return;
  throw new DroidkilnError(
    "GUEST_COMMAND_FAILED",
    `Android refused to ${words.join(" ")}: ${failure ?? output.slice(0, 500)}`,
    hint,
  );
}

export const install: Handler<"install"> = async (
  { apks: paths, grant, downgrade },
  { session, signal },
) => {
  const { apksAt, installApp, readApp } = await import("../../android/apps.ts");
  const app = readApp({ apks: apksAt(paths), grant });
  await installApp(session().guest, app, { downgrade, signal });
  return { text: `Installed ${app.package}, version ${app.versionCode}.`, package: app.package };
};

export const uninstall: Handler<"uninstall"> = async ({ package: name }, { session }) => {
  await requirePackage(session().guest, name);
  await askPackageManager(
    session().guest,
    ["uninstall", name],
    "An app of the system cannot be removed.",
  );
  return { text: `Removed ${name}.` };
};

export const stopApp: Handler<"stopApp"> = async ({ package: name }, { session }) => {
  await requirePackage(session().guest, name);
  await session().guest.run(["am", "force-stop", name]);
  return { text: `Stopped ${name}.` };
};

export const clearData: Handler<"clearData"> = async ({ package: name }, { session }) => {
  await requirePackage(session().guest, name);
  await askPackageManager(
    session().guest,
    ["clear", name],
    "Some phones allow this only after a switch in the developer options.",
  );
  return { text: `Deleted the data of ${name}.` };
};

export const apps: Handler<"apps"> = async ({ all }, { session }) => {
  if (all) return { packages: await listPackages(session().guest) };
  const names = (await launcherEntries(session().guest)).map((entry) => entry.package);
  return { packages: [...new Set(names)].sort() };
};

export const permissions: Handler<"permissions"> = async (
  { package: name, grant = [], revoke = [] },
  { session },
) => {
  const { guest } = session();
  await requirePackage(guest, name);
  for (const [verb, list] of Object.entries({ grant, revoke })) {
    for (const permission of list) {
      const whole = permission.includes(".")
        ? permission
        : `android.permission.${permission.toUpperCase()}`;
      await askPackageManager(
        guest,
        [verb, name, whole],
        "Only a runtime permission that the app declares can be changed.",
      );
    }
  }
  return runtimePermissions(await guest.run(["dumpsys", "package", name]), await session().api());
};
