import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { definition } from "../../../stacks/providers/freestyle/index.ts";
import {
  publicationResource,
  snapshotResource,
} from "../../../stacks/providers/freestyle/snapshot.ts";
import { vmResource, type VmInput } from "../../../stacks/providers/freestyle/vm.ts";
import { FakeFreestyle } from "../../support/freestyle.ts";
import { reveal, runWithMocks } from "../../support/pulumi-mocks.ts";
import { needs, vmRequest } from "./samples.ts";

let fake: FakeFreestyle;
beforeEach(async () => {
  fake = new FakeFreestyle();
  for (const [name, value] of Object.entries(await fake.listen())) vi.stubEnv(name, value);
});
afterEach(() => {
  fake.close();
  vi.unstubAllEnvs();
});

const freestyle = (settings = {}) => definition.create({ options: {}, ...settings });

/** What the provider hands to its resource. */
async function inputFor(changes = {}, settings = {}): Promise<VmInput> {
  const { inputsOf } = await runWithMocks({ outputs: () => ({ stdout: "{}" }) }, () =>
    freestyle(settings).startVm(vmRequest(changes)),
  );
  return JSON.parse(reveal(inputsOf("Command")[0].stdin)).input;
}
const start = async (changes = {}, settings = {}) =>
  vmResource.create(await inputFor(changes, settings));
const stdinOf = (part: string) =>
  Buffer.from(fake.execs.findLast(({ command }) => command.includes(part))!.stdin!, "base64");

describe("a Freestyle VM", () => {
  it("has a deadline, the size that it needs, and no open port but SSH", async () => {
    const labels = { long: "x".repeat(80) };
    expect(await start({ name: "a--b-", labels, lifetimeSeconds: 3600 })).toEqual({
      id: "vm-1",
      host: "::1",
    });
    expect(fake.vms[0]).toMatchObject({
      ...{ slug: "a-b", ttlSeconds: 3600 },
      resources: { cpu: 4, memory: 8192, storage: 32768 },
    });
    expect(fake.vms[0]?.firewall.rules).toEqual([
      { action: "allow", source: {}, destination: { public: true } },
      { action: "allow", source: { public: true }, destination: { port: 22, protocol: "tcp" } },
    ]);
  });

  it("is not shrunk, and is open only to the ranges that are named", async () => {
    const options = { allowFrom: "2001:db8::/48" };
    await start({ needs: { ...needs, cores: 1, diskGib: 8 } }, { options });
    expect(fake.vms[0]?.resources).toEqual({ cpu: 2, memory: 8192, storage: 16384 });
    expect(fake.vms[0]?.firewall.rules[1]?.source).toEqual({ cidr: "2001:db8::/48" });
  });

  it("is renewed as root after a restore, with keys and a seed of its own on stdin", async () => {
    await start();
    const first = stdinOf("droidkiln-vm renew");
    await start({ name: "other" });
    expect(first).toHaveLength(64);
    expect(stdinOf("droidkiln-vm renew")).not.toEqual(first);
    expect(String(stdinOf("ed25519_key 600"))).toBe("PRIVATE HOST KEY\n");
    expect(String(stdinOf("authorized_keys"))).toBe("ssh-ed25519 LOGIN\n");
    expect(JSON.stringify(fake.execs.map(({ command }) => command))).not.toContain("PRIVATE");
    expect(new Set(fake.execs.map(({ linuxUser }) => linuxUser))).toEqual(new Set(["root"]));
  });

  it.each([
    ["/dev/kvm", 1, /no nested virtualization/],
    ["renew", 2, /renew its identity \(status 2\)\. why/],
    ["ssh.service", null, /restart sshd \(it took too long\)/],
  ])("is deleted when the step with %s fails", async (part, statusCode, message) => {
    fake.onExec = ({ command }) =>
      command.includes(part) ? { statusCode, stderr: "why" } : { statusCode: 0 };
    await expect(start()).rejects.toThrow(message);
    expect(fake.vms).toEqual([]);
  });

  it("replaces what a killed run left, and can be deleted twice", async () => {
    await start();
    await start();
    expect(fake.vms.map(({ id }) => id)).toEqual(["vm-2"]);
    await vmResource.delete(await inputFor());
    await vmResource.delete(await inputFor());
    expect(fake.vms).toEqual([]);
  });

  it("leaves someone else's of the same name alone", async () => {
    await start({ loginKey: "ssh-ed25519 THEIRS" });
    await expect(start()).rejects.toThrow("slug is taken");
    await vmResource.delete(await inputFor());
    expect(fake.vms.map(({ id }) => id)).toEqual(["vm-1"]);
  });
});

it("names a snapshot when it is published, and keeps it when the candidate goes", async () => {
  fake.slow = true;
  const capture = { name: "shop-candidate", source: (await start()).id };
  const candidate = await snapshotResource.create(capture);
  expect(await freestyle().findImage("shop-1")).toBeUndefined();

  const publication = { name: "shop-1", candidate, family: "shop" };
  const image = await publicationResource.create(publication);
  await snapshotResource.delete(capture);
  expect(await freestyle().findImage("shop-1")).toBe(image);
  await start({ name: "device", image });
  expect(fake.vms[1]?.snapshotId).toBe(image);

  await publicationResource.delete(publication);
  await publicationResource.delete(publication);
  expect(fake.snapshots).toEqual([]);
});

it("does not take a refused key for a missing image", async () => {
  vi.stubEnv("FREESTYLE_API_KEY", "wrong");
  await expect(freestyle().findImage("a")).rejects.toMatchObject({ code: "CREDENTIALS_REFUSED" });
});

it("refuses a machine type, or no key, at preview", () => {
  expect(() => freestyle({ machineType: "big" }).check(needs)).toThrow("no machine types");
  vi.stubEnv("FREESTYLE_API_KEY", "");
  expect(() => freestyle().check(needs)).toThrow("FREESTYLE_API_KEY is not set");
});
