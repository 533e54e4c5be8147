import { DroidkilnError } from "../../../schemas/errors.ts";

export type IniEntries = Record<string, string | number>;

export function settingRefused(cause: string, hint: string): DroidkilnError {
  return new DroidkilnError("EMULATOR_SETTING_REFUSED", cause, hint);
}

/** The emulator's format has no quoting, and expands %NAME% from the environment. */
export function formatIni(entries: IniEntries): string {
  const lines = Object.entries(entries).map(([key, value]) => {
    if (!/^[A-Za-z_][\w.-]*$/.test(key)) {
      const cause = `${JSON.stringify(key)} cannot be a key of config.ini.`;
      throw settingRefused(cause, "Keys look like hw.camera.back.");
    }
    if (/[\r\n\0]/.test(String(value))) {
      const cause = `The emulator's setting ${key} would hold a line break or a NUL.`;
      throw settingRefused(cause, "Its files cannot store one. Remove it.");
    }
    return `${key}=${String(value).replaceAll("%", "%%")}\n`;
  });
  return lines.join("");
}

/** Reads the file in which a running emulator describes itself. Its values are not escaped. */
export function parseDiscovery(text: string): Map<string, string> {
  return new Map(
    [...text.matchAll(/^([^=\n]+)=(.*)\n/gm)].map(([, key = "", value = ""]) => [key, value]),
  );
}
