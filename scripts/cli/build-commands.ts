import { Option, type Command } from "commander";
import { targetNames } from "../../schemas/targets.ts";
import { providerNames } from "../../stacks/providers/load.ts";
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
    .option("--provider <name>", `kvm-vm: one of ${providerNames.join(", ")} (default: ssh)`)
    .option("--ssh <[user@]host[:port]>", "build on that host, reached as `ssh` would reach it")
    .option("--ssh-key <file>", "the private key (default: the agent and the ssh config)")
    .option("--ssh-host-key <key>", "the host's public key (default: from known_hosts)")
    .option("--ssh-home <folder>", "DROIDKILN_HOME on that host");
}

function withVmOptions(command: Command): Command {
  return command
    .optionsGroup("For kvm-vm, installed in place:")
    .option("--devices <count>", "how many devices run (default: 1)")
    .option("--domain <name>", "serve them by HTTPS on this domain")
    .option("--token-file <file>", "their token (default: each makes its own)")
    .option("--persistent", "keep their data when they restart")
    .addOption(repeatable("--deny <permission>", "refuse `shell` or `files` actions"))
    .optionsGroup("For kvm-vm, with a provider that makes an image:")
    .option("--machine-type <type>", "the builder's (default: a small one that can nest)")
    .addOption(repeatable("--provider-option <KEY=VALUE>", "one of the provider's own options"))
    .addOption(repeatable("--config <KEY=VALUE>", "a cloud's setting, as in gcp:project=NAME"))
    .option("--deadline <duration>", "the builder is removed after this long (default: 3h)")
    .option("--keep-builder", "leave the last VM running until then, for a look")
    .optionsGroup("Options:");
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
      .option("--base-disk <disk>", "also pin this cloud image, a URL or a file, for qcow2")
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
    withVmOptions(withPlace(program.command("build").description("build and verify an image")))
      .option("--preview", "only say which stages would run, and why")
      .addOption(mirrorOption())
      .addOption(repeatable("--accept-license <id>", "accept an SDK licence"))
      .option(
        "--base <image>",
        "docker, kvm-vm: the image to start from (default: the lock's, or Debian 13)",
      )
      .option("--refresh", "docker, kvm-vm: install the distribution's packages anew")
      .addOption(
        repeatable("--cache-from <place>", "take stages from a folder, or oci://REGISTRY/NAME"),
      )
      .option("--cache-to <place>", "put stages in a folder, or oci://REGISTRY/NAME")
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
