import { Option } from "commander";

export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser(
    (value, all: string[] | undefined) => [...(all ?? []), value],
  );
}

export const mirrorOption = (): Option =>
  repeatable("--mirror <PREFIX=URL>", "fetch downloads that start with PREFIX from URL");

export const bootTimeoutOption = (): Option =>
  new Option(
    "--boot-timeout <duration>",
    "the longest wait for a boot, as in 90m (default: 10m with KVM, 60m without)",
  );

export const SPEC = ["<spec>", "a spec file, or the name of a shipped one"] as const;
export const IMAGE = [
  "<image>",
  "an image's name or id, a bundle folder, or its name in Docker",
] as const;
