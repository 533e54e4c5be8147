import type { Command } from "commander";
import { bootTimeoutOption, IMAGE } from "./options.ts";
import { runs } from "./outcome.ts";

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
      .option("--no-wait", "return while it is still booting")
      .addOption(bootTimeoutOption()),
    async () => (await import("../commands/start.ts")).start,
  );
  runs(
    program.command("devices").description("list the devices and their states"),
    async () => (await import("../commands/devices.ts")).devices,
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
