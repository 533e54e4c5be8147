import { flagNames } from "../../../schemas/emulator-flags.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { compareRevisions } from "../../provision/sdk/revision.ts";
import { AVD_NAME } from "./files.ts";
import { settingRefused } from "./ini.ts";
import type { Ports } from "./ports.ts";

const reservedFlags: [RegExp, string][] = [
  [/^(ports?|grpc.*|skip-adb-auth|adb-path)$/, "droidkiln chooses the ports and guards them."],
  [/^(avd|sysdir|datadir|data|system|writable-system)$/, "An image must hold all its own files."],
  [/^(wipe-data|read-only|.*snapshot.*)$/, "It would lose what a stage has written."],
  [/^(memory|cores|partition-size|skin)$/, "Set `memory`, `cores`, `disk` or `device` instead."],
];

export function requireAllowedFlags(machine: Machine): void {
  for (const name of flagNames(machine)) {
    const [, hint] = reservedFlags.find(([pattern]) => pattern.test(name)) ?? [];
    if (hint) throw settingRefused(`The emulator flag -${name} cannot be used.`, hint);
  }
}

function network({ offline, proxy }: Machine): string[] {
  if (!offline) return proxy ? ["-http-proxy", proxy] : [];
  return [
    ...["-network-user-mode-options", "restrict=on"],
    ...["-wifi-user-mode-options", "restrict=on,dhcpstart=10.0.2.16"],
    // With this feature Wi-Fi goes through netsim, which ignores the option above.
    ...["-feature", "-WiFiPacketStream"],
  ];
}

export interface Boot {
  version: string;
  ports: Ports;
  hasWindow: boolean;
  quickBoot?: { loads: boolean; saves: boolean; readOnly: boolean };
}

function quickBootFlags({ quickBoot }: Boot): string[] {
  const { loads = false, saves = false, readOnly = false } = quickBoot ?? {};
  const sharing = readOnly ? ["-read-only"] : [];
  if (!loads && !saves) return [...sharing, "-no-snapshot"];
  return [
    ...sharing,
    // Without the force, a snapshot that does not load means a cold boot that only a warning tells of.
    loads ? "-force-snapshot-load" : "-no-snapshot-load",
    ...(saves ? [] : ["-no-snapshot-save"]),
    // It is on only on ext4, makes a file with holes that a layer would fill, and loses it in a crash.
    ...["-feature", "-QuickbootFileBacked"],
  ];
}

/** An unknown flag is fatal, so each is given only to the releases that have it. */
export function emulatorArguments(machine: Machine, boot: Boot): string[] {
  const { version, ports, hasWindow } = boot;
  const since = (release: string): boolean => compareRevisions(version, release) >= 0;
  const gpu =
    machine.config["hw.gpu.mode"] ?? (since("36.4.9") ? "swiftshader" : "swiftshader_indirect");
  return [
    ...["-avd", AVD_NAME],
    // Unlike -ports, -port fails if either port is taken.
    ...["-port", String(ports.console)],
    // Without the token, gRPC would listen on every interface and ask for nothing.
    ...["-grpc", String(ports.grpc), "-grpc-use-token"],
    // After each boot the emulator runs adb to overwrite some settings. That would leave an adb
    // server that holds our key and that anyone on the host could use.
    ...["-adb-path", "/bin/true"],
    ...(flagNames(machine).includes("gpu") ? [] : ["-gpu", gpu]),
    ...quickBootFlags(boot),
    ...["-no-boot-anim", "-no-audio", "-no-metrics", "-no-nested-warnings"],
    ...(since("37") ? ["-crash-report-mode", "disabled"] : []),
    hasWindow ? "-fixed-scale" : "-no-window",
    ...network(machine),
    ...machine.flags,
  ];
}
