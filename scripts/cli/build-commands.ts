import { Option, type Command } from "commander";
import { targetNames } from "../../schemas/targets.ts";
import { bootTimeoutOption, mirrorOption, repeatable, SPEC } from "./options.ts";
import { runs } from "./outcome.ts";

/** These choose which of a spec's stacks is meant. */
function withPlace(command: Command): Command {
  return command
    .argument(...SPEC)
    .addOption(
      new Option(
        "--target <target>",
        "what to capture (default: docker for an SDK system, qemu for an ISO)",
      ).choices(targetNames),
    )
    .option("--ssh <[user@]host[:port]>", "build on that host, reached as `ssh` would reach it")
    .option("--ssh-key <file>", "the private key (default: the agent and the ssh config)")
    .option("--ssh-host-key <key>", "the host's public key (default: from known_hosts)")
    .option("--ssh-home <folder>", "DROIDKILN_HOME on that host");
}

export function addBuildCommands(program: Command): void {
  program.commandsGroup("Specs and builds:");
  runs(
    program
      .command("validate")
      .description("report every mistake in specs")
      .argument("<spec...>", SPEC[1]),
    async () => (await import("../commands/validate.ts")).validate,
  );
  runs(
    program
      .command("lock")
      .description("pin every download of a spec")
      .argument(...SPEC)
      .option("--update", "pin anew what is pinned already")
      .option("--base <image>", "also pin the digest of this base image, for the docker target")
      .addOption(mirrorOption()),
    async () => (await import("../commands/lock.ts")).lock,
  );
  runs(
    program
      .command("systems")
      .description("list the Android systems on offer")
      .addOption(
        new Option("--channel <channel>", "include less stable ones").choices([
          "stable",
          "beta",
          "dev",
          "canary",
        ]),
      )
      .addOption(mirrorOption()),
    async () => (await import("../commands/systems.ts")).listAllSystems,
  );
  runs(
    program
      .command("license")
      .description("print an SDK licence")
      .argument("<id>", "as in android-sdk-license")
      .addOption(mirrorOption()),
    async () => (await import("../commands/systems.ts")).showLicense,
  );
  runs(
    withPlace(program.command("build").description("build and verify an image"))
      .option("--preview", "only say which stages would run, and why")
      .addOption(mirrorOption())
      .addOption(repeatable("--accept-license <id>", "accept an SDK licence"))
      .option(
        "--base <image>",
        "docker: the image to start from (default: the lock's, or debian:13-slim)",
      )
      .option("--refresh", "docker: install the distribution's packages anew")
      .option("--push <repository>", "docker: push the verified image there")
      .addOption(bootTimeoutOption()),
    async () => (await import("../commands/build.ts")).build,
  );
  runs(
    withPlace(
      program
        .command("destroy")
        .description("remove what `build` made of a spec, unless it is in use"),
    ),
    async () => (await import("../commands/build.ts")).destroy,
  );
  runs(
    program.command("doctor").description("check this machine"),
    async () => (await import("../commands/doctor.ts")).doctor,
  );
}
