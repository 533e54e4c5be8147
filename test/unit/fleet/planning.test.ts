import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { split } from "shlex";
import { expect, test } from "vitest";
import { requireCapacity } from "../../../runtime/fleet/host/capacity.ts";
import { authorize, authorizedLine } from "../../../runtime/fleet/host/authorized-keys.ts";
import { planFleet } from "../../../stacks/fleet/args.ts";
import { sharesOf } from "../../../stacks/fleet/shares.ts";
import { scratchFolder } from "../../support/project.ts";
import { machineWith } from "../emulator/support.ts";

const namesOf = (count: number, hosts: object[]) =>
  sharesOf("ci", count, hosts).flatMap(({ devices }) => devices);

test("one more device leaves every other its name and its host", () => {
  fc.assert(
    fc.property(fc.nat(60), fc.integer({ min: 1, max: 6 }), (count, length) => {
      const hosts = Array.from({ length }, (_, index) => ({ ssh: `ci@kvm${index}.example` }));
      const [fewer, more] = [namesOf(count, hosts), namesOf(count + 1, hosts)];
      expect([new Set(fewer).size, new Set(more).size]).toEqual([count, count + 1]);
      expect(more).toEqual(expect.arrayContaining(fewer));
    }),
  );
  expect(
    namesOf(4, [{ count: 1 }, { docker: "ssh://me@Big.example:22" }, { ssh: "a", name: "b" }]),
  ).toEqual(["ci-1", "ci-big-example-1", "ci-big-example-2", "ci-b-1"]);
});

test.each([
  ["CI", {}, "cannot name a fleet"],
  ["ci", { count: -1 }, "`count` cannot be -1"],
  ["ci", { count: "3" }, '`count` cannot be "3"'],
  ["ci", { batch: 0 }, "`batch` cannot be 0"],
  ["ci", { host: [] }, 'Did you mean "hosts"'],
  ["ci", { hosts: [] }, "its hosts take 0"],
  ["ci", { hosts: [{ count: 4 }] }, "its hosts take 4"],
  ["ci", { hosts: [{}, {}] }, 'called "this machine"'],
  ["ci", { hosts: [{ ssh: "a", docker: "b" }] }, "both `ssh` and `docker`"],
  ["ci", { hosts: [{ address: "a:6443" }] }, "not a host's address"],
  ["ci", { hosts: [{ overcommit: 0 }] }, "`overcommit` cannot be 0"],
])("the fleet %s with %j is refused", (name, changes, message) => {
  const args = { image: "shop", count: 3, hosts: [{}], ...changes };
  expect(() => sharesOf(name, planFleet(name, args).count, args.hosts)).toThrow(message);
});

test("capacity names the limit that binds, and how many would fit", () => {
  const machine = { engine: "qemu", memoryMib: 1664, cores: 2 };
  const room = { cores: 16, memoryMib: 16.5 * 1024, takenMib: 0 };
  const check =
    (count: number, changes = {}, overcommit = 1) =>
    () =>
      requireCapacity({ ...room, ...changes }, { machine, count, added: count, overcommit });
  expect(check(8)).not.toThrow();
  expect(check(9)).toThrow("room for 8 devices, not 9: each may take 2 GiB of memory");
  expect(check(16, {}, 2)).not.toThrow();
  expect(check(8, { takenMib: 4096 })).toThrow(/room for 6 .* other devices may take 4 GiB/);
  expect(check(8, { cores: 1 })).toThrow(/room for 4 .* cores/);
  expect(check(8, { freeDiskBytes: 3 * 2 ** 30 })).toThrow(/room for 3 .* disk/);
});

test("capacity counts the memory that the emulator makes of a small `memory`", () => {
  const demand = { machine: machineWith({ memoryMib: 1024 }), count: 5, added: 5, overcommit: 1 };
  expect(() => requireCapacity({ cores: 16, memoryMib: 16 * 1024, takenMib: 0 }, demand)).toThrow(
    "room for 3 devices, not 5: each may take 4.5 GiB",
  );
});

const place = { version: 1, fleet: "ci", id: "0a", place: "p" } as const;

test("any home stays one word of the key's forced command", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."\"'\\ $,aä") }), (name) => {
      const line = authorizedLine(`/${name}`, place, "ssh-ed25519 AAAA");
      // As sshd reads a quoted option: only \" is an escape.
      const [, quoted, rest] = /^restrict,command="((?:\\"|[^"])*)"(.*)$/.exec(line) ?? [];
      expect(split(quoted.replaceAll('\\"', '"')).slice(2)).toEqual(["relay", `/${name}`, "ci"]);
      expect(rest).toBe(" ssh-ed25519 AAAA droidkiln-fleet:ci:0a");
    }),
  );
});

test("the user's own keys stay, byte for byte", async () => {
  const home = scratchFolder();
  const own = { ...place, authorizedKeysFile: join(home, "keys") };
  const before = Buffer.from("# caf\xe9\r\nssh-ed25519 MINE me\n", "latin1");
  writeFileSync(own.authorizedKeysFile, before, { mode: 0o600 });
  for (const key of ["ssh-ed25519 OLD", "ssh-ed25519 NEW", "ssh-ed25519 NEW"])
    await authorize(home, own, key);
  const line = Buffer.from(`${authorizedLine(home, own, "ssh-ed25519 NEW")}\n`);
  expect(readFileSync(own.authorizedKeysFile)).toEqual(Buffer.concat([before, line]));
  await authorize(home, own);
  expect(readFileSync(own.authorizedKeysFile)).toEqual(before);
  expect(statSync(own.authorizedKeysFile).mode & 0o777).toBe(0o600);
});
