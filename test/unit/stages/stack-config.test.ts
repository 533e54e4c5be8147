import * as pulumi from "@pulumi/pulumi";
import { describe, expect, it } from "vitest";
import { argsFromConfig } from "../../../stacks/config.ts";
import { fleetFromConfig, hostsFromConfig } from "../../../stacks/fleet/config.ts";
import { sharesOf } from "../../../stacks/fleet/shares.ts";

function read(values: Record<string, unknown>) {
  const entries = Object.entries({ spec: "shop.yaml", ...values }).map(([key, value]) => [
    key.includes(":") ? key : `droidkiln:${key}`,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  pulumi.runtime.setAllConfig(Object.fromEntries(entries));
  return argsFromConfig();
}

describe("stack config", () => {
  it.each([
    [{ acceptLicenses: "a, b" }, { acceptLicenses: ["a", "b"] }],
    [{ acceptLicenses: ["a", "b"] }, { acceptLicenses: ["a", "b"] }],
    [{ mirrors: "a=b,c, d=e" }, { mirrors: ["a=b,c", "d=e"] }],
    [{ deny: "shell,files" }, { vm: { deny: ["shell", "files"] } }],
    [{ cacheFrom: "/srv/my cache" }, { cacheFrom: ["/srv/my cache"] }],
    [
      { persistent: "Yes", keepBuilder: "off" },
      { vm: { persistent: true }, keepBuilder: false },
    ],
    [{ devices: " 12\n" }, { vm: { devices: 12 } }],
    [
      { sshHost: "[::1]:22", sshPrivateKeyPassword: " [] " },
      { ssh: { host: "[::1]:22", privateKeyPassword: " [] " } },
    ],
    [{ providerOptions: { subnet: 7 }, "gcp:zone": "z" }, { providerOptions: { subnet: "7" } }],
  ])("reads %j", (values, args) => expect(read(values)).toMatchObject(args));

  it.each([
    [{ devices: "1,000" }, "droidkiln:devices must be a whole number"],
    [{ persistent: "maybe" }, "true or false"],
    [{ sshHost: "" }, "droidkiln:sshHost must be given a value"],
    [{ sshHome: "/srv" }, "droidkiln:sshHome needs a host"],
    [{ cacheTo: ["a"] }, "one value"],
    [{ mirrors: { a: "b" } }, "must be a list"],
    [{ mirrors: [{ a: "b" }] }, "a list of texts"],
    [{ providerOptions: ["a=b"] }, "must be a map"],
    [{ [`${pulumi.getProject()}:fleetCount`]: "2" }, "Nothing reads"],
    [{ "droidklin:target": "qemu" }, "Nothing reads droidklin:target"],
  ])("refuses %j", (values, message) => expect(() => read(values)).toThrow(message));

  it("does not quote a value, which may hold a password", () =>
    expect(() => read({ mirrors: "[a=https://me:secret@b]" })).toThrow(/^(?!.*secret).*a list/));

  it("does not read a fleet of 1,000 as one device", () => {
    read({ fleetCount: "1,000" });
    expect(() => fleetFromConfig("shop" as never)).toThrow("a whole number");
  });

  it.each([
    ["a, b", [{ ssh: "a" }, { ssh: "b" }]],
    [[{ name: "7", count: "10", overcommit: "1.5" }], [{ name: "7", count: 10, overcommit: 1.5 }]],
  ])("reads the hosts %j", (fleetHosts, hosts) => {
    read({ fleetHosts });
    expect(hostsFromConfig()).toEqual(hosts);
  });

  it.each([
    [{ ssh: { host: "a", hostkey: "k" } }, 'Did you mean "hostKey"?'],
    [{ ssh: {} }, "has no `host`"],
    [{ ssh: null }, "`ssh` of a fleet's host must be one text"],
    [{ ssh: ["a", "b"] }, "must be one text"],
    [{ ssh: "a", name: 1 }, "`name` of a fleet's host must be one text"],
  ])("refuses the host %j", (host, message) =>
    expect(() => sharesOf("ci", 1, [host as never])).toThrow(message),
  );
});
