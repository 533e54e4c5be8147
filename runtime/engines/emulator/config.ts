import { effectiveHardware } from "../../../schemas/footprint.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { AVD_NAME, type SystemImage } from "./files.ts";
import { type IniEntries, settingRefused } from "./ini.ts";

/** Raw keys that would get past the host checks, or tie the machine to one place. */
const reservedKeys: [RegExp, string][] = [
  [/^hw\.ramSize$/, "Set `memory` in the spec instead."],
  [/^hw\.cpu\.ncore$/, "Set `cores` in the spec instead."],
  [/^disk\.dataPartition\.size$/, "Set `disk` in the spec instead."],
  [/^(hw\.lcd\.(width|height|density)|skin\.(name|path))$/, "Set `device` in the spec instead."],
  [/^(image\.sysdir\.\d+|abi\.type|hw\.cpu\.arch)$/, "It follows from the spec's `system`."],
  [/^(disk|kernel|hw\.sdCard)\b.*path$/i, "An image must hold all its own files. Remove it."],
];

function requireAllowed(config: Machine["config"]): void {
  for (const key of Object.keys(config)) {
    const [, hint] = reservedKeys.find(([pattern]) => pattern.test(key)) ?? [];
    if (hint) throw settingRefused(`The config.ini key ${key} is droidkiln's to set.`, hint);
  }
}

export function avdConfig(machine: Machine, image: SystemImage): IniEntries {
  requireAllowed(machine.config);
  const { screen, system } = machine;
  const { memoryMib, cores, diskMib } = effectiveHardware(machine);
  const size = `${screen.width}x${screen.height}`;
  return {
    "avd.ini.encoding": "UTF-8",
    AvdId: AVD_NAME,
    "image.sysdir.1": `${image.folder}/`,
    "abi.type": image.abi,
    "tag.id": image.tags.find((tag) => !tag.startsWith("page_size")) ?? "default",
    "tag.ids": image.tags.join(","),
    "PlayStore.enabled": String(image.tags.some((tag) => tag.includes("playstore"))),
    "hw.cpu.arch": image.abi,
    "hw.cpu.ncore": cores,
    "hw.ramSize": memoryMib,
    "disk.dataPartition.size": `${diskMib}M`,
    // Otherwise it is a raw file of the full size, whose holes an OCI layer would fill.
    "userdata.useQcow2": "yes",
    "hw.sdCard": "no",
    "hw.lcd.width": screen.width,
    "hw.lcd.height": screen.height,
    "hw.lcd.density": screen.density,
    // A skin named by a size is the bare screen.
    "skin.name": size,
    "skin.path": size,
    "hw.gpu.enabled": "yes",
    "hw.screen": system.touch ? "multi-touch" : "no-touch",
    "hw.dPad": system.touch ? "no" : "yes",
    "hw.trackBall": "no",
    "hw.mainKeys": "no",
    // Without it, keys from gRPC and the window are dropped.
    "hw.keyboard": "yes",
    // These would read and write first-boot snapshots in the SDK, which is shared.
    "firstboot.bootFromDownloadableSnapshot": "no",
    "firstboot.bootFromLocalSnapshot": "no",
    "firstboot.saveToLocalSnapshot": "no",
    ...machine.config,
  };
}
