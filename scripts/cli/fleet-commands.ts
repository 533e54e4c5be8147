import type { Command } from "commander";
import { bootTimeoutOption } from "./options.ts";
import { runs } from "./outcome.ts";

const FLEET = "a connection file, or a fleet that this machine made (default: DROIDKILN_FLEET)";

export function addFleetCommands(program: Command): void {
  program.commandsGroup("Fleets:");
  runs(
    program
      .command("run")
      .description("run a command with a clean device of its own, and exit as it does")
      .usage("[options] -- <command...>")
      .argument(
        "<command...>",
        "it gets ANDROID_SERIAL, and an adb server that knows only that device",
      )
      .option("--fleet <fleet>", FLEET)
      .option(
        "--holder <text>",
        "who has the device (default: the CI job, or this host and process)",
      )
      .option("--timeout <duration>", "the longest wait for a free device (default: 10m)")
      .option("--image <image>", "instead of a fleet's device, start one of this image")
      .addOption(bootTimeoutOption())
      .option(
        "--artifacts <folder>",
        "for logcat and a screenshot if it fails (default: a new one in droidkiln-artifacts)",
      )
      .option("--adb-server-port <n>", "default: 5038, else the next free one")
      .option("--unguarded", "let every local user, and every guest, use the adb port"),
    async () => (await import("../commands/run.ts")).run,
  );
  runs(
    program
      .command("fleet")
      .description("list a fleet's devices, with their states and holders")
      .argument("[fleet]", FLEET)
      .option("--remove", "stop this host's devices of a fleet whose stack is lost"),
    async () => (await import("../commands/fleet.ts")).fleet,
  );
}
