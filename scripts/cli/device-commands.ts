import type { Command } from "commander";
import { bootTimeoutOption, IMAGE, repeatable } from "./options.ts";
import { runs } from "./outcome.ts";

/** These choose a device: one that `start` made, or any other by its address. */
function withDevice(command: Command): Command {
  return command
    .argument("[device]", "default: the only device")
    .option("--url <url>", "a device that `start` did not make, as in http://127.0.0.1:6080")
    .option("--token-file <file>", "its token (default: DROIDKILN_TOKEN_FILE or DROIDKILN_TOKEN)");
}

export function addDeviceCommands(program: Command): void {
  program.commandsGroup("Devices:");
  runs(
    program
      .command("start")
      .description("start a device from an image")
      .argument(...IMAGE)
      .option("--name <name>", "default: the image's name and a number")
      .option("--count <n>", "start that many")
      .option("--port <n>", "the server's port (default: 6080, else the next free one)")
      .option("--listen <address>", "the server's address (default: 127.0.0.1)")
      .option("--persistent", "keep the device's data when it stops")
      .option("--cold", "boot, and do not use the image's warm state")
      .addOption(repeatable("--deny <shell|files>", "switch those actions off"))
      .option("--no-wait", "return while it is still booting")
      .addOption(bootTimeoutOption()),
    async () => (await import("../commands/start.ts")).start,
  );
  runs(
    program.command("devices").description("list the devices and their states"),
    async () => (await import("../commands/devices.ts")).devices,
  );
  runs(
    withDevice(program.command("view").description("open a device in a browser, signed in"))
      .option("--view-only", "with a link that can only watch")
      .option("--print", "print the link, and open nothing")
      .option(
        "--ssh <[user@]host[:port]>",
        "a VM's device, through a tunnel; [device] is then its number",
      )
      .option("--ssh-key <file>", "the private key to log in with")
      .option("--ssh-host-key <key>", "the VM's public host key")
      .option("--port <n>", "the tunnel's local port"),
    async () => (await import("../commands/view.ts")).view,
  );
  runs(
    withDevice(
      program.command("forward").description("give local ports for adb, Appium and VNC clients"),
    )
      .addOption(repeatable("--tcp <[LOCAL:]GUEST>", "also forward a TCP port of the guest"))
      .option("--vnc-port <n>", "default: 5900, else the next free one")
      .option("--adb-server-port <n>", "default: 5038, else the next free one")
      .option("--adb-port <n>", "instead of an adb server, a port for your own to `adb connect` to")
      .option("--unguarded", "let every local user, and every guest, use these ports"),
    async () => (await import("../commands/forward.ts")).forward,
  );
  runs(
    program
      .command("stop")
      .description("stop devices, and remove those that are not persistent")
      .argument("[device...]", "default: the only device")
      .option("--all", "stop every device")
      .option("--remove", "also discard a persistent device's data"),
    async () => (await import("../commands/stop.ts")).stop,
  );
}
