import type { Command } from "commander";
import { runs } from "./outcome.ts";

export function addApkCommands(program: Command): void {
  const apk = program
    .commandsGroup("APKs:")
    .command("apk")
    .description("look into an APK, with no device");
  runs(
    apk
      .command("inspect")
      .description("print its package, version, SDK levels, launcher, permissions and ABIs")
      .argument("<file...>", "an APK, or a base APK and its splits")
      .option("--image <image>", "also say whether it will run on this image"),
    async () => (await import("../commands/apk.ts")).inspect,
  );
  runs(
    apk
      .command("decode")
      .description("have apktool unpack its resources and code")
      .argument("<file>", "an APK")
      .argument("[folder]", "default: NAME.decoded"),
    async () => (await import("../commands/apk.ts")).decode,
  );
}
