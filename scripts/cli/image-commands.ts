import type { Command, Option } from "commander";
import { bootTimeoutOption, IMAGE, repeatable } from "./options.ts";
import { runs } from "./outcome.ts";

const backendOption = (): Option =>
  repeatable("--backend <url>", "a Pulumi backend with VM images that another machine built");

export function addImageCommands(program: Command): void {
  program.commandsGroup("Images:");
  runs(
    program
      .command("images")
      .description("list the images that this machine has or built")
      .addOption(backendOption()),
    async () => (await import("../commands/images.ts")).images,
  );
  runs(
    program
      .command("verify")
      .description("boot a fresh device from an image and check it against its spec")
      .argument(...IMAGE)
      .option("--out <folder>", "where to write verification.json, junit.xml and screenshot.png")
      .addOption(bootTimeoutOption()),
    async () => (await import("../verify-boot.ts")).verifyBoot,
  );
  runs(
    program
      .command("sbom")
      .description("print an image's bill of materials, as CycloneDX")
      .argument(...IMAGE),
    async () => (await import("../commands/sbom.ts")).sbom,
  );
  runs(
    program
      .command("export")
      .description("write an image as one .tar.zst")
      .argument(...IMAGE)
      .argument("[file]", "default: ID.tar.zst")
      .option("--force", "replace the file if it exists"),
    async () => (await import("../commands/archive.ts")).exportImage,
  );
  runs(
    program
      .command("import")
      .description("take in an exported image")
      .argument("<file>", "a .tar.zst from `droidkiln export`"),
    async () => (await import("../commands/archive.ts")).importImage,
  );
  runs(
    program
      .command("prune")
      .description("free the space of what nothing uses, or of the named images")
      .argument("[image...]", "images to remove, even if a stack built them")
      .option("--all", "remove every image and stage that no device or fleet runs")
      .option("--dry-run", "only say what would go")
      .addOption(backendOption()),
    async () => (await import("../commands/prune.ts")).prune,
  );
}
