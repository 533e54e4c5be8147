import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  emulatorArguments,
  requireAllowedFlags,
} from "../../../runtime/engines/emulator/command-line.ts";
import { usesKvm } from "../../../schemas/emulator-flags.ts";
import { avdConfig } from "../../../runtime/engines/emulator/config.ts";
import { effectiveHardware } from "../../../schemas/footprint.ts";
import { requireHostSize } from "../../../runtime/engines/emulator/host.ts";
import { formatIni, parseDiscovery } from "../../../runtime/engines/emulator/ini.ts";
import { reservePorts } from "../../../runtime/engines/emulator/ports.ts";
import { validate } from "../../../scripts/commands/validate.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { machineWith, system } from "./support.ts";

const image = { folder: "system-images/x", api: 35, abi: "x86_64", tags: ["google_apis"] };
const refusal = expect.objectContaining({ code: "EMULATOR_SETTING_REFUSED" });

describe("config.ini", () => {
  it("follows the system, and lets raw keys win", () => {
    const { system } = machineWith();
    const tv = machineWith({
      system: { ...system, touch: false },
      config: { "hw.keyboard": "no" },
    });
    expect(
      avdConfig(tv, { ...image, tags: ["page_size_16kb", "google_apis_playstore"] }),
    ).toMatchObject({
      "hw.screen": "no-touch",
      "hw.dPad": "yes",
      "hw.keyboard": "no",
      "tag.id": "google_apis_playstore",
      "PlayStore.enabled": "true",
    });
  });

  it.each([
    [{ api: 30 }, 1080, 2048],
    [{ api: 35 }, 1080, 2560],
    [{ api: undefined }, 1080, 2560],
    [{ api: 33 }, 1440, 3072],
    [{ id: "system-images;android-36;android-tv;x86_64" }, 1440, 1024],
  ])("applies the emulator's limits for %j, %i wide", (changes, width, memoryMib) => {
    const screen = { width, height: 2400, density: 420 };
    const system = { ...machineWith().system, ...changes };
    const small = machineWith({ system, screen, memoryMib: 512, diskMib: 512, cores: 8 });
    expect(effectiveHardware(small)).toEqual({
      memoryMib,
      cores: 6,
      diskMib: 6144,
    });
  });

  it.each(["hw.ramSize", "image.sysdir.2", "disk.dataPartition.initPath", "a=b", "a\nb", "#a"])(
    "refuses the key %j",
    (key) => {
      expect(() => formatIni(avdConfig(machineWith({ config: { [key]: "1" } }), image))).toThrow(
        refusal,
      );
    },
  );

  it("keeps a value on one line with no variable in it, or refuses it", () => {
    const text = fc.string({ unit: fc.constantFrom("%", "HOME", "=", "\n", "\r", "\0", "é", "#") });
    fc.assert(
      fc.property(text, (value) => {
        if (/[\n\r\0]/.test(value))
          return void expect(() => formatIni({ key: value })).toThrow(refusal);
        const expanded = formatIni({ key: value }).replace(/%%|%[^%]*%?/g, (m) =>
          m === "%%" ? "%" : "?",
        );
        expect(expanded).toBe(`key=${value}\n`);
      }),
    );
  });
});

it("has `validate` show the size that the emulator will give", () => {
  const spec = { name: "a", system, memory: "1G", cores: 8 };
  const file = join(writeFiles(scratchFolder(), { "a.yaml": spec }), "a.yaml");
  expect(validate([file]).text).toContain("2560 MiB, 6 cores");
});

it("reads only whole lines of a discovery file, split at the first =", () => {
  expect([...parseDiscovery("grpc.token=abc==\ngrpc.port=85")]).toEqual([["grpc.token", "abc=="]]);
});

describe("flags", () => {
  const line = (changes = {}, version = "37.1.11", quickBoot = undefined) =>
    emulatorArguments(machineWith(changes), {
      version,
      ports: { console: 2, grpc: 4 },
      hasWindow: false,
      quickBoot,
    }).join(" ");

  it("suit the release", () => {
    expect(line()).toMatch(/-grpc 4 -grpc-use-token .*-gpu swiftshader .*-crash-report-mode/);
    expect(line({}, "35.6.3")).toContain("-gpu swiftshader_indirect");
    expect(line({}, "35.6.3")).not.toContain("-crash-report-mode");
  });

  it("never let a restore turn into a cold boot unseen, nor a build save", () => {
    const flags = (loads: boolean, saves: boolean, readOnly: boolean) =>
      line({}, undefined, { loads, saves, readOnly }).match(/-[\w-]*(snapshot|read-only)\S*/g);
    expect(flags(false, false, false)).toEqual(["-no-snapshot"]);
    expect(flags(false, true, false)).toEqual(["-no-snapshot-load"]);
    expect(flags(true, true, false)).toEqual(["-force-snapshot-load"]);
    expect(flags(true, false, true)).toEqual([
      "-read-only",
      "-force-snapshot-load",
      "-no-snapshot-save",
    ]);
  });

  it("let the user choose the renderer and turn KVM off", () => {
    expect(line({ config: { "hw.gpu.mode": "host" } })).toContain("-gpu host");
    expect(line({ flags: ["-gpu", "host"] }).match(/-gpu \w+/g)).toEqual(["-gpu host"]);
    const choices = [[], ["-accel", "on"], ["-accel", "off"], ["-no-accel"]];
    expect(choices.map((flags) => usesKvm(machineWith({ flags })))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  it("restrict both networks when offline, or name the proxy", () => {
    expect(line({ offline: true }).match(/restrict=on|-WiFiPacketStream/g)).toHaveLength(3);
    expect(line({ proxy: "proxy.test:3128" })).toContain("-http-proxy proxy.test:3128");
  });

  it.each(["-grpc", "--grpc", "-wipe_data", "-writable-system", "-snapshot"])(
    "exclude %s",
    (flag) => {
      expect(() => requireAllowedFlags(machineWith({ flags: [flag] }))).toThrow(refusal);
      expect(() => requireAllowedFlags(machineWith({ flags: ["-qemu", flag] }))).not.toThrow();
    },
  );
});

it("names the cores and memory that a host lacks", () => {
  const hardware = { memoryMib: 3584, cores: 2, diskMib: 6144 };
  expect(() => requireHostSize(hardware, { cores: 1, memoryBytes: 2 ** 40 })).toThrow(
    "needs 2 cores",
  );
  expect(() => requireHostSize(hardware, { cores: 2, memoryBytes: 2 ** 32 })).toThrow(
    /needs 4.5 GiB.* has 4 GiB/,
  );
});

it("gives devices that start together their own ports, and skips one in use", async () => {
  const first = await reservePorts();
  const squatter = createServer().listen(first.adb, "127.0.0.1");
  await once(squatter, "listening");
  first.release();
  const blocks = await Promise.all([reservePorts(), reservePorts(), reservePorts()]);
  squatter.close();
  for (const block of blocks) block.release();
  expect(new Set([first, ...blocks].map(({ adb }) => adb)).size).toBe(4);
});
