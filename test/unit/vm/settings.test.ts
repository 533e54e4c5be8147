import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { commandLine } from "../../../runtime/display/systemd.ts";
import { environmentOf } from "../../../runtime/vm/converge.ts";
import { caddyfileOf } from "../../../runtime/vm/https.ts";
import { forbiddenDestinations } from "../../../runtime/vm/network.ts";
import { androidProcesses } from "../../../runtime/vm/processes.ts";
import { readSettings } from "../../../runtime/vm/settings.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { checkVmSettings, vmFiles } from "../../../schemas/vm-settings.ts";
import { planVm } from "../../../stacks/vm-plan.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

describe("a VM's settings", () => {
  it.each([
    [{ devices: 0 }, /devices must be a whole number from 1 to 64/],
    [{ devices: "2" }, /devices must be a whole number/],
    [{ domain: "https://a.example" }, /domain must be a name/],
    [{ domain: "192.0.2.1" }, /domain must be a name/],
    [{ certificates: "internal" }, /needs a domain/],
    [{ listen: "::" }, /IPv4/],
    [{ deny: ["root"] }, /deny must be/],
    [{ version: 2 }, /version must be 1/],
    [{ toString: 1 }, /unknown/],
    [[], /an object/],
  ])("refuse %j", (value, message) => expect(() => checkVmSettings(value)).toThrow(message));

  it("never add a line or a word to the files that are made of them", () => {
    const odd = fc.string({
      unit: fc.constantFrom(..."ab1.-", " ", "\n", "{", "$", '"', "\\", "#"),
      maxLength: 3,
    });
    const shapeOf = (settings) =>
      [caddyfileOf(settings), environmentOf(settings, 1, true)].map((text) =>
        text.replace(/[\w.-]+/g, "w"),
      );
    const plain = { domain: "a.example", names: ["a"], listen: "127.0.0.1" };
    fc.assert(
      fc.property(odd, fc.constantFrom("domain", "names", "listen"), (text, key) => {
        const given = { ...plain, [key]: key === "names" ? [`a${text}`] : plain[key] + text };
        let settings;
        try {
          settings = checkVmSettings(given);
        } catch (error) {
          expect(error.code).toBe("VM_SETTINGS");
          return;
        }
        expect(shapeOf(settings)).toEqual(shapeOf(plain));
      }),
    );
  });

  it("are read back as they were written, or as an editor saved them", async () => {
    const [{ content }] = vmFiles({ devices: 3, domain: "A.example", token: "t".repeat(16) });
    const folder = writeFiles(scratchFolder(), { ours: content, edited: `\ufeff${content}\r\n` });
    for (const name of ["ours", "edited"])
      expect(await readSettings(join(folder, name))).toEqual({
        version: 1,
        devices: 3,
        domain: "a.example",
      });
  });

  it("put tokens in private files, and never repeat a bad one", () => {
    expect(vmFiles({ token: "t".repeat(16), tokens: ["u".repeat(16)] }).slice(1)).toEqual([
      { path: "/etc/droidkiln/token", content: `${"t".repeat(16)}\n`, mode: "0600" },
      { path: "/etc/droidkiln/token.1", content: `${"u".repeat(16)}\n`, mode: "0600" },
    ]);
    expect(() => vmFiles({ token: "hunter2" })).toThrow(/^(?!.*hunter2).*16 to 512/);
  });
});

it.each(["a b", "a\nExecStart=b", ";", "", '"'])("keeps %j out of a unit's command", (word) => {
  expect(() => commandLine(["true", word])).toThrow();
});

it("forbids a guest the host's own addresses", () => {
  const lo = [{ family: "IPv4", address: "127.0.0.1" }];
  const eth0 = [
    { family: "IPv4", address: "192.0.2.5" },
    { family: "IPv6", address: "fe80::1" },
  ];
  expect(forbiddenDestinations({ lo, eth0 })).toEqual([...forbiddenDestinations({}), "192.0.2.5"]);
});

it("knows an emulator's processes by their name or their mark", async () => {
  const proc = writeFiles(scratchFolder(), {
    "1/cmdline": "/sbin/init\0",
    "2/cmdline": "adb\0-L\0tcp:5037\0fork-server\0",
    "3/cmdline": "/sdk/qemu-system-x86_64-headless\0",
    "4/cmdline": "sleep\0",
    "4/environ": "A=b\0DROIDKILN_MACHINE=1\0",
    "5/cmdline": "less\0adb\0",
    "6/cmdline": "",
  });
  expect(await androidProcesses(proc)).toEqual([
    "2 (adb)",
    "3 (qemu-system-x86_64-headless)",
    "4 (sleep)",
  ]);
});

it("keeps a first-boot image across a changed setting, but not across a changed base or screen", () => {
  const plan = (changes = {}, base = "one") => {
    const spec = { extends: packagePath("images/android-15.yaml"), name: "a", ...changes };
    const folder = writeFiles(scratchFolder(), {
      "a.yaml": spec,
      "a.lock.json": readFileSync(packagePath("images/android-15.lock.json")),
    });
    return planVm(
      { spec: join(folder, "a.yaml"), base, acceptLicenses: ["android-sdk-license"] },
      true,
    );
  };
  const first = plan();
  const keeps = (other) => [
    other.firstBootKey === first.firstBootKey,
    other.imageId === first.imageId,
  ];
  expect(keeps(plan())).toEqual([true, true]);
  expect(keeps(plan({ locale: "de-DE" }))).toEqual([true, false]);
  expect(keeps(plan({}, "two"))).toEqual([false, false]);
  expect(keeps(plan({ device: "Small Phone" }))).toEqual([false, false]);
});
