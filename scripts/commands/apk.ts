import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { obstaclesOf, platformOf, type Platform } from "../../schemas/apk/fit.ts";
import { inspectApk, type ApkFacts } from "../../schemas/apk/inspect.ts";
import { DroidkilnError, formatReport, reportOf } from "../../schemas/errors.ts";
import { table, type Outcome } from "../cli/outcome.ts";
import { findProgram } from "../setup/find-program.ts";

const DECODE_TIMEOUT_MS = 30 * 60_000;

function describe(facts: ApkFacts): string {
  const [first = "none", ...more] = facts.permissions;
  const rows = [
    ["package", facts.package],
    ["split", facts.split],
    ["version", [facts.versionName, `(${facts.versionCode})`].join(" ").trim()],
    ["min SDK", String(facts.minSdk)],
    ["target SDK", String(facts.targetSdk)],
    ["launcher", facts.launcher ?? "none"],
    ["TV launcher", facts.tvLauncher],
    ["ABIs", facts.abis.join(", ") || "any (no native code)"],
    ["signature", { none: "none", v1: "v1 only", v2: "v2 or later" }[facts.signature]],
    ["permissions", first],
    ...more.map((permission) => ["", permission]),
  ];
  // An APK's text must not reach the terminal as an escape sequence.
  const printable = (cell: string): string => cell.replace(/\p{Cc}/gu, "?");
  return table(rows.flatMap(([name = "", value]) => (value ? [[name, printable(value)]] : [])));
}

async function platformOfImage(reference: string): Promise<Platform> {
  const { findImage } = await import("../../runtime/provision/images.ts");
  const { homeFolder } = await import("../../schemas/home.ts");
  const { id, machine, android, customization } = (await findImage(homeFolder(), reference))
    .manifest;
  const system = { ...machine.system, api: android.api };
  return { ...platformOf(system, customization.armBridge !== undefined, android.abis), name: id };
}

export async function inspect(files: string[], { image }: { image?: string }): Promise<Outcome> {
  const apks = files.map((file) => ({ file, ...inspectApk(file) }));
  const text = apks.map(describe).join("\n\n");
  if (image === undefined) return { json: { apks }, text };
  const platform = await platformOfImage(image);
  const label = files.map((file) => basename(file)).join(", ");
  const obstacles = obstaclesOf(apks, label, platform).map(reportOf);
  const runs = obstacles.length === 0;
  const verdict = runs
    ? `It will run on ${platform.name}.`
    : obstacles.map(formatReport).join("\n");
  return { json: { apks, runs, obstacles }, text: `${text}\n\n${verdict}`, no: !runs };
}

export async function decode(file: string, given?: string): Promise<Outcome> {
  const { run } = await import("../../runtime/host/run.ts");
  inspectApk(file);
  const folder = resolve(given ?? `${basename(file).replace(/\.apk$/i, "")}.decoded`);
  if (existsSync(folder))
    throw new DroidkilnError("FILE_EXISTS", `${folder} exists.`, "Name a new folder.");
  if (!findProgram("apktool")) {
    const hint =
      "Install it (Debian: apktool), or use `droidkiln apk inspect`, which needs nothing.";
    throw new DroidkilnError(
      "PROGRAM_MISSING",
      "Decoding needs apktool, which is not on PATH.",
      hint,
    );
  }
  await run("apktool", ["decode", "-o", folder, resolve(file)], { timeoutMs: DECODE_TIMEOUT_MS });
  return { json: { folder }, text: folder };
}
