import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { $ } from "zx";
import { cachePath } from "../../scripts/setup/cache.ts";
import { installPackages } from "../../scripts/setup/system-packages.ts";
import { say } from "../../scripts/setup/terminal.ts";

const VERSION = "0.9.1";
const folder = cachePath(`cua-${VERSION}`);

export const cuaPython = `${folder}/bin/python`;

/** Cua's agent, for the example that gives it a device. */
export async function installCua() {
  if (existsSync(`${folder}/installed`)) return;
  // Debian has venv in a package of its own, which brings no program to look for.
  if (!(await $({ nothrow: true, quiet: true })`python3 -c "import ensurepip"`).ok)
    await installPackages({ "/usr/share/doc/python3-venv": "python3-venv" }, say);
  const run = $({ timeout: "20m" });
  await run`python3 -m venv --clear ${folder}`;
  await run`${cuaPython} -m pip install --quiet --no-compile cua-agent==${VERSION}`;
  await writeFile(`${folder}/installed`, "");
}
