import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { missingProgram } from "../../runtime/host/run.ts";
import { codeOf, formatReport, reportOf } from "../../schemas/errors.ts";
import { say } from "../cli/outcome.ts";
import { findProgram } from "./find-program.ts";

export { say };

export function onTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Runs a command that shares our terminal and our fate. Returns its status, as a shell would. */
export async function runInForeground(
  [program = "", ...args]: string[],
  options: SpawnOptions = {},
): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", ...options });
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal has sent Ctrl-C to the child already, and a second one makes Pulumi drop its work.
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  };
  for (const signal of signals) process.on(signal, forward);
  try {
    const ending = (await once(child, "exit")) as [number, null] | [null, NodeJS.Signals];
    return ending[1] === null ? ending[0] : 128 + constants.signals[ending[1]];
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? missingProgram(program) : error;
  } finally {
    for (const signal of signals) process.off(signal, forward);
  }
}

/**
 * Returns the words that run a command as root, or nothing if sudo cannot be had. On a terminal it
 * asks first. Elsewhere nobody could type a password, so only a sudo that needs none will do.
 */
export async function askForSudo(question: string): Promise<string[] | undefined> {
  if (!findProgram("sudo")) return undefined;
  if (onTerminal()) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: question, output: process.stderr })) !== true) return undefined;
  }
  const sudo = onTerminal() ? ["sudo"] : ["sudo", "--non-interactive"];
  return (await runInForeground([...sudo, "true"])) === 0 ? sudo : undefined;
}

/** Runs the body of a script, whose result is the exit status. */
export async function main(body: (args: string[]) => Promise<number>): Promise<void> {
  try {
    process.exitCode = await body(process.argv.slice(2));
  } catch (error) {
    if (process.env.DROIDKILN_DEBUG) console.error(error);
    say(formatReport(reportOf(error)));
    process.exitCode = 2;
  }
}
