import fc from "fast-check";
import { expect, it } from "vitest";
import { argsOf, configOf } from "../../../scripts/build/options.ts";
import { mirrorsSeenFrom } from "../../../scripts/build/vm/machine-work.ts";
import { parseStackName } from "../../../scripts/build/vm/names.ts";
import { holdOn } from "../../../scripts/build/vm/prune.ts";
import {
  familyOf,
  imageProviderOf,
  requireKnownOptions,
} from "../../../stacks/providers/choice.ts";
import { needsOf } from "../../../stacks/providers/machine-size.ts";
import { machineWith } from "../emulator/support.ts";

it.each([
  [{ provider: "gpc" }, /no provider "gpc"/],
  [{ provider: "gcp", target: "docker" }, /docker target has no providers/],
  [{ provider: "ssh", keepBuilder: true }, /`keepBuilder` is for a provider/],
  [{ machineType: "n2-standard-4" }, /`machineType` is for a provider/],
  [{ provider: "aws", ssh: "me@host" }, /makes its own builder/],
  [{ provider: "aws", devices: "2" }, /`devices` belongs to a running VM/],
  [{ provider: "aws", cacheTo: "./cache" }, /no shared cache/],
  [{ provider: "aws", deadline: "soon" }, /not a duration/],
  [{ provider: "aws", providerOption: ["subnet"] }, /takes KEY=VALUE/],
])("refuses %j", (options, message) => {
  expect(() => imageProviderOf(argsOf("a.yaml", options))).toThrow(message);
});

it("takes only the chosen provider's config and options", () => {
  const config = ["gcp:project=a=b"];
  expect(configOf({ provider: "gcp", config })).toEqual({ "gcp:project": "a=b" });
  expect(() => configOf({ provider: "aws", config })).toThrow(/no use for gcp:project/);
  expect(() => requireKnownOptions("aws", { optionNames: ["subnet"] }, { subnets: "a" })).toThrow(
    /Did you mean.*subnet/,
  );
});

it("gives every spec a name that a cloud takes", () => {
  const names = fc.stringMatching(/^[a-z0-9]{1,40}([._-][a-z0-9]{1,20}){0,3}$/);
  fc.assert(
    fc.property(names, (name) => {
      expect(familyOf(name)).toMatch(/^[a-z]([a-z0-9-]{0,48}[a-z0-9])?$/);
    }),
  );
  expect(familyOf("15.shop_tests")).toBe("android-15-shop-tests");
});

it("fits a default phone in Freestyle's free 32 GiB, and counts what the emulator makes of a small disk", () => {
  const diskGib = (changes: object) =>
    needsOf(machineWith({ memoryMib: 4096, ...changes })).diskGib;
  expect([{}, { diskMib: 512 }, { memoryMib: 16384 }].map(diskGib)).toEqual([32, 32, 44]);
});

it("redirects only mirrors on loopback", () => {
  const others = ["http://localhost/=http://a.example/", "https://a/=http://localhost.example/"];
  const mirrors = [
    "https://a/=http://u:p@127.0.0.1:81/a",
    "https://a/=http://localhost",
    ...others,
  ];
  expect(mirrorsSeenFrom(mirrors, "10.0.2.2")).toEqual([
    ...["https://a/=http://u:p@10.0.2.2:81/a", "https://a/=http://10.0.2.2"],
    ...others,
  ]);
  expect(mirrorsSeenFrom(mirrors, undefined)).toEqual(mirrors);
});

it("never takes another project's stack for its own", () => {
  const name = "image-0123456789abcdef-01234567";
  expect(parseStackName(`acme/droidkiln-vm/${name}`)).toMatchObject({ kind: "image" });
  expect(parseStackName(`acme/shop/${name}`)).toBeUndefined();
});

it("tells an image in use from one that was only built", () => {
  const reference = 'a "quoted" \\ path';
  const stackWith = (types: string) => ({
    state: { resources: [{ urn: `urn:pulumi:dev::shop::${types}::x`, outputs: { reference } }] },
  });
  const built = stackWith("droidkiln:index:DeviceImage$droidkiln:index:VmBuilder");
  expect(holdOn("other", [built])).toBeUndefined();
  expect(holdOn(reference, [built])).toBe("built");
  expect(holdOn(reference, [built, stackWith("gcp:compute/instance:Instance")])).toBe("used");
});
