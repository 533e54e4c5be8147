import { existsSync, readFileSync } from "node:fs";
import { appendFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { quote } from "shlex";
import { stringify } from "yaml";
import own from "../../package.json" with { type: "json" };
import { DroidkilnError } from "../../schemas/errors.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import type { Outcome } from "../cli/outcome.ts";

const SPEC_FILE = "device.yaml";
const DEFAULT_SYSTEM = "android-x86-9";
const PULUMI = "@pulumi/pulumi";

function nameOf(folder: string): string {
  const words =
    basename(folder)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  return words.join("-").slice(0, 40).replace(/-$/, "") || "device";
}

function specText(name: string, system: string): string {
  return [
    "# yaml-language-server: $schema=node_modules/droidkiln/schemas/spec.schema.json",
    `${stringify({ name, system })}# device: pixel_7`,
    "# apps:",
    "#   - build/app.apk",
    "",
  ].join("\n");
}

function projectText(name: string): string {
  return [
    stringify({ name, runtime: { name: "nodejs", options: { typescript: false } } }).trimEnd(),
    "    # Pulumi's SDK would otherwise call its own engine through `https_proxy`.",
    `    nodeargs: --import "data:text/javascript,process.env.no_grpc_proxy='127.0.0.1'"`,
    "# The program that stack config drives. For one of your own, import from droidkiln and name it here.",
    "main: node_modules/droidkiln/dist/program.js",
    stringify({ config: { "droidkiln:spec": SPEC_FILE } }),
  ].join("\n");
}

/** What the project that installed this copy asked npm for. */
function requestedSource(project: string): string | undefined {
  const file = join(project, "package.json");
  if (!existsSync(file)) return undefined;
  type Section = Record<string, string> | undefined;
  const text = new TextDecoder().decode(readFileSync(file));
  const { dependencies, devDependencies } = JSON.parse(text) as Record<string, Section>;
  return dependencies?.[own.name] ?? devDependencies?.[own.name];
}

/** The source of this copy, as npm in `folder` takes it. A registry may have a stranger's of this name. */
function sourceFor(folder: string): string {
  const modules = dirname(packagePath());
  const project = dirname(modules);
  const requested = basename(modules) === "node_modules" ? requestedSource(project) : undefined;
  if (requested && !requested.startsWith("file:")) return requested;
  const path = requested ? resolve(project, requested.slice("file:".length)) : packagePath();
  return `file:${relative(folder, path)}`;
}

function packageText(name: string, source: string): string {
  // The newest Pulumi needs Node 22.
  const isOldNode = Number.parseInt(process.versions.node) < 22;
  const pulumi = isOldNode ? own.devDependencies[PULUMI] : own.peerDependencies[PULUMI];
  const dependencies = { [PULUMI]: pulumi, droidkiln: source };
  return `${JSON.stringify({ name, private: true, type: "module", dependencies }, null, 2)}\n`;
}

async function ignoreModules(folder: string): Promise<void> {
  const file = join(folder, ".gitignore");
  const text = existsSync(file) ? await readFile(file, "utf8") : "";
  if (!text.includes("node_modules")) await appendFile(file, `${text && "\n"}node_modules/\n`);
}

/** Writes a Pulumi project around one spec. It replaces nothing. */
export async function init(given = ".", options: { system?: string }): Promise<Outcome> {
  const folder = resolve(given);
  const keepsSpec = options.system === undefined && existsSync(join(folder, SPEC_FILE));
  const { system = DEFAULT_SYSTEM } = options;
  const name = nameOf(folder);
  // A kept spec is not read: it may name an app that is not built yet.
  if (!keepsSpec) loadSpec({ name, system }, folder);
  const files: Record<string, string> = {
    ...(!keepsSpec && { [SPEC_FILE]: specText(name, system) }),
    "Pulumi.yaml": projectText(name),
  };
  const taken = [...Object.keys(files), "Pulumi.yml"].find((file) =>
    existsSync(join(folder, file)),
  );
  if (taken) {
    const hint = "Name another folder, as in `droidkiln init android`.";
    throw new DroidkilnError("FILE_EXISTS", `${join(given, taken)} exists.`, hint);
  }
  const hasPackage = existsSync(join(folder, "package.json"));
  const source = sourceFor(folder);
  if (!hasPackage) files["package.json"] = packageText(name, source);
  await mkdir(folder, { recursive: true });
  for (const [file, text] of Object.entries(files))
    await writeFile(join(folder, file), text, { flag: "wx" });
  await ignoreModules(folder);

  const isInstalled = existsSync(join(folder, "node_modules", "droidkiln"));
  const steps = [
    ...(folder === process.cwd() ? [] : [`cd ${quote(given)}`]),
    ...(isInstalled
      ? []
      : [hasPackage ? `npm install ${quote(`${own.name}@${source}`)}` : "npm install"]),
    `npx droidkiln build ${SPEC_FILE}      # or, if you use Pulumi: pulumi up`,
    ...(keepsSpec ? [] : [`npx droidkiln start ${name}`]),
  ];
  const written = Object.keys(files);
  const text = `Wrote ${written.join(", ")}. Next:\n${steps.map((step) => `  ${step}`).join("\n")}`;
  return { json: { folder, name, files: written }, text };
}
