// `npm start [-- NAME [BUILD OPTIONS]]`: from a fresh checkout to a running device.
import { readdir } from "node:fs/promises";
import { confirm, isCancel, select } from "@clack/prompts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { readLock } from "../../schemas/lock.ts";
import { checkoutPath, scriptCommand } from "./checkout.ts";
import { installPackages, qemuTargetPrograms } from "./system-packages.ts";
import { main, onTerminal, runInForeground, say } from "./terminal.ts";

const droidkiln = [process.execPath, checkoutPath("dist/droidkiln.js")];
const standIn = "stand-in";
const firstChoice = "android-9-qemu";
const notAndroid = "not Android, but a small Linux guest that answers as Android would";

async function shippedImages(): Promise<string[]> {
  const names = (await readdir(checkoutPath("images")))
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => file.slice(0, -".yaml".length))
    .sort();
  return [...names.filter((n) => n === firstChoice), ...names.filter((n) => n !== firstChoice)];
}

async function choose(images: string[]): Promise<string | undefined> {
  const choice = await select({
    message: "Which image shall be built and started?",
    options: [
      ...images.map((value) => ({ value, label: value })),
      { value: standIn, label: `${standIn} (${notAndroid})` },
    ],
    output: process.stderr,
  });
  return isCancel(choice) ? undefined : choice;
}

/** Only the user can accept a licence. Away from a terminal, the build says how. */
async function askForLicenses(ids: string[], given: string[]): Promise<string[] | undefined> {
  const open = ids.filter((id) => !given.some((word) => word.split("=").includes(id)));
  if (!onTerminal()) return [];
  for (const id of open) {
    if ((await runInForeground([...droidkiln, "license", id])) !== 0) return undefined;
    const question = { message: `Do you accept ${id}, above?`, initialValue: false };
    if ((await confirm({ ...question, output: process.stderr })) !== true) return undefined;
  }
  return open.flatMap((id) => ["--accept-license", id]);
}

await main(async ([given, ...buildOptions]) => {
  const images = await shippedImages();
  const name = given ?? (onTerminal() ? await choose(images) : standIn);
  if (name === undefined) return 1;
  if (name !== standIn && !images.includes(name)) {
    const hint = `Choose one of ${[...images, standIn].join(", ")}.`;
    throw new DroidkilnError("IMAGE_UNKNOWN", `There is no images/${name}.yaml.`, hint);
  }
  const warning = `This is the stand-in: ${notAndroid}. For Android: npm start -- ${firstChoice}`;
  if (name === standIn) say(warning);
  const sdk = readLock(checkoutPath("images", `${name}.lock.json`))?.sdk?.resolved;
  // An SDK system is built and run in Docker, which is the user's to install. The build checks it.
  // The stand-in asks for QEMU and its own programs in one question.
  if (!sdk && name !== standIn) await installPackages(qemuTargetPrograms, say);
  const accepted = await askForLicenses(sdk?.licenses.map(({ id }) => id) ?? [], buildOptions);
  if (!accepted) return 1;

  const build =
    name === standIn
      ? scriptCommand("test/stand-in/build-image.ts")
      : [...droidkiln, "build", `images/${name}.yaml`];
  for (const command of [
    [...build, ...accepted, ...buildOptions],
    [...droidkiln, "start", name],
  ]) {
    const status = await runInForeground(command);
    if (status !== 0) return status;
  }
  say("\nIn this checkout, type `npx droidkiln` for `droidkiln`, as in `npx droidkiln devices`.");
  if (name === standIn) say(warning);
  return 0;
});
