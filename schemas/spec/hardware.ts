import type { SdkRequest } from "../generated/lock.ts";
import type { EngineName, Machine, Screen } from "../generated/machine.ts";
import { suggest } from "../nearest.ts";
import { parseMib } from "../sizes.ts";
import { deviceProfiles, findProfile, sdkKindOf, systems, type SystemKind } from "./catalog.ts";
import type { SpecReader } from "./reader.ts";
import { signatures, sourceAt, type Source } from "./sources.ts";

export interface SystemChoice {
  id: string;
  engine: EngineName;
  kind: SystemKind;
  origin: { iso: Source } | { sdk: SdkRequest };
}

const SDK_SYSTEM = /^system-images;android-([\w.-]+);[\w.-]+;[\w-]+(@[\w.-]+)?$/;

function sdkSystem({ spec }: SpecReader, path: string): SystemChoice | undefined {
  const [, level] = SDK_SYSTEM.exec(path) ?? [];
  const kind = sdkKindOf(path);
  if (!level || !kind) return undefined;
  const { version, channel = "stable" } = spec.emulator ?? {};
  const packages = [...new Set(spec.packages?.filter(Boolean))].sort();
  return {
    id: path.replace(/@.*/, ""),
    engine: "emulator",
    // A preview has a code name in place of its level.
    kind: { ...kind, api: Number.parseInt(level) || undefined },
    origin: { sdk: { system: path, packages, channel, emulatorVersion: version?.toString() } },
  };
}

/** Nothing, if the spec has no valid system; that is among its problems then. */
export function readSystem(reader: SpecReader): SystemChoice | undefined {
  const { system } = reader.spec;
  if (system === undefined) return undefined;
  if (typeof system !== "string") {
    const iso = sourceAt(reader, ["system", "iso"], system.iso, {
      sha256: system.sha256,
      signature: signatures.iso,
    });
    return { id: "iso", engine: "qemu", kind: systems.ownIso, origin: { iso } };
  }
  const [id, kind] =
    Object.entries(systems.isos).find(([name]) => name === system.trim().toLowerCase()) ?? [];
  if (id && kind?.download) return { id, engine: "qemu", kind, origin: { iso: kind.download } };
  const choice = sdkSystem(reader, system.replace(/\s*;\s*/g, ";").trim());
  if (choice) return choice;
  const names = [...Object.keys(systems.isos), "system-images;android-35;google_apis;x86_64"];
  const advice = /\.iso$/i.test(system)
    ? ` For your own ISO, write { iso: ${system} }.`
    : suggest(system, names);
  reader.refuse(["system"], `is not a known system or an SDK package path.${advice}`);
  return undefined;
}

function readScreen(reader: SpecReader, { id, kind }: SystemChoice): Screen {
  const { device = kind.device } = reader.spec;
  if (typeof device !== "string") return device;
  const profile = findProfile(device);
  if (!profile) {
    reader.refuse(["device"], `names no profile.${suggest(device, Object.keys(deviceProfiles))}`);
  } else if (!kind.touch && !profile.tv) {
    reader.refuse(
      ["device"],
      `is a touch device, and ${id} has no touch. Use ${kind.device}, or give a screen size.`,
    );
  }
  const { width = 0, height = 0, density = 0 } = profile ?? {};
  return { width, height, density };
}

function readSize(
  reader: SpecReader,
  key: "memory" | "disk",
  fallback: string,
  least: string,
  most: string,
): number {
  const text = reader.spec[key] ?? fallback;
  const mib = parseMib(text);
  if (mib === undefined) {
    reader.refuse([key], `must be a size with its unit, such as 4G or 4096M, but it is "${text}".`);
  } else if (mib < (parseMib(least) ?? 0) || mib > (parseMib(most) ?? 0)) {
    reader.refuse([key], `must be from ${least} to ${most} for this system, but it is ${text}.`);
  }
  return mib ?? 0;
}

/** As HOST:PORT. */
export function readProxy(reader: SpecReader): string | undefined {
  const { network } = reader.spec;
  const written = typeof network === "object" ? network.proxy : undefined;
  if (written === undefined) return undefined;
  const [, host, port] = /^(?:http:\/\/)?([\w.-]+):(\d{1,5})\/?$/i.exec(written.trim()) ?? [];
  if (host && Number(port) >= 1 && Number(port) <= 65535)
    return `${host.toLowerCase()}:${Number(port)}`;
  const reason = written.includes("@")
    ? "Android takes no proxy password, and an image keeps no secret."
    : "An example is proxy.example:3128.";
  reader.refuse(["network", "proxy"], `must be HOST:PORT or http://HOST:PORT. ${reason}`);
  return undefined;
}

function readConfig(reader: SpecReader): Record<string, string> {
  const entries = Object.entries(reader.spec.emulator?.config ?? {}).map(
    ([key, value]): [string, string] => {
      if (/[\r\n]/.test(String(value)))
        reader.refuse(["emulator", "config", key], "must be one line.");
      return [key, typeof value === "boolean" ? (value ? "yes" : "no") : String(value)];
    },
  );
  return Object.fromEntries(entries);
}

export function readMachine(
  reader: SpecReader,
  system: SystemChoice,
  proxy: string | undefined,
): Machine {
  const { spec } = reader;
  const { id, engine, kind } = system;
  const { api, root, launcher, touch, drawing } = kind;
  for (const key of engine === "qemu" ? (["emulator", "packages"] as const) : (["qemu"] as const)) {
    if (spec[key])
      reader.refuse([key], `does not apply: this system runs on the ${engine} engine.`);
  }
  return {
    version: 1,
    engine,
    system: { id, api, root, launcher, touch, drawing },
    screen: readScreen(reader, system),
    memoryMib: readSize(reader, "memory", kind.memory, kind.minimumMemory, "256G"),
    cores: spec.cores ?? 2,
    diskMib: readSize(reader, "disk", "6G", "512M", "1T"),
    offline: spec.network === "off",
    warm: spec.warm === false ? false : undefined,
    // Under QEMU a proxy is an Android setting, so changing it costs no first boot.
    proxy: engine === "emulator" ? proxy : undefined,
    flags: spec[engine]?.flags?.map(String) ?? [],
    kernelArguments: spec.qemu?.kernel ?? [],
    config: readConfig(reader),
  };
}
