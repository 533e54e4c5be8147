// The order in which Pulumi's real engine makes and replaces a fleet's VMs. The provider is
// Freestyle's, against its fake, and each VM is an SSH server that notes what it is asked.
// The tests tell one story, in order.
import { once } from "node:events";
import ssh2 from "ssh2";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { VmPlacement } from "../../stacks/providers/fleet/vm-placement.ts";
import { FakeFreestyle, type FakeVm } from "../support/freestyle.ts";
import { inlineStack } from "../support/inline-stack.ts";

const spec = { name: "shop", system: "system-images;android-35;google_apis;x86_64" };
const fake = new FakeFreestyle();
const servers = new Map<FakeVm, ssh2.Server>();
let events: string[] = [];
let pulumi: Awaited<ReturnType<typeof inlineStack>>;
/** Holds up each VM's devices. */
let whileStarting = async () => {};

const note = (what: string, { slug, snapshotId }: FakeVm) =>
  events.push(`${what} ${slug!.at(-1)} ${snapshotId}`);
const images = () => fake.vms.map(({ slug, snapshotId }) => `${slug!.at(-1)} ${snapshotId}`).sort();

async function answer(vm: FakeVm, command: string, channel: ssh2.ServerChannel) {
  await once(channel.resume(), "end");
  const isStart = command.endsWith("vm configure");
  const fails = isStart && vm.snapshotId === "bad";
  if (isStart) await whileStarting();
  if (isStart && !fails) note("ready", vm);
  if (command.includes("server.mjs drain")) note("drain", vm);
  channel.write(fails ? "error: Android did not boot.\nhint: None. [BOOT_TIMEOUT]\n" : "[]\n");
  channel.exit(fails ? 2 : 0);
  channel.end();
}

async function startSshd(vm: FakeVm, hostKey: Buffer) {
  const server = new ssh2.Server({ hostKeys: [hostKey] }, (client) => {
    client.on("error", String).on("authentication", (attempt) => attempt.accept());
    client.on("session", (accept) =>
      accept().on("exec", (open, _refuse, { command }) => void answer(vm, command, open())),
    );
  });
  servers.set(vm, server);
  await once(server.listen(22, vm.publicIpv6!), "listening");
}

const program =
  (image: string, count: number, devicesPerVm = 2) =>
  async () => {
    const placement = new VmPlacement({ provider: "freestyle", spec, devicesPerVm });
    return { connection: new DeviceFleet("ci", { image, count, batch: 2, placement }).connection };
  };
function up(image: string, count: number) {
  events = [];
  return pulumi.up(program(image, count));
}

describe.skipIf(process.getuid?.() !== 0)("a fleet of VMs (needs root for port 22)", () => {
  beforeAll(async () => {
    const resources = { cpu: 2, memory: 4096, storage: 16384 };
    fake.snapshots = ["one", "two", "bad"].map((id) => ({ id, resources }));
    fake.addressOf = (serial) => `::ffff:127.0.22.${serial}`;
    fake.onExec = async ({ command, stdin }, vm) => {
      if (command.endsWith("ed25519_key 600")) await startSshd(vm, Buffer.from(stdin!, "base64"));
      return { statusCode: 0 };
    };
    fake.onDelete = (vm) => (note("delete", vm), servers.get(vm)?.close());
    const env = await fake.listen();
    vi.stubEnv("FREESTYLE_API_KEY", env.FREESTYLE_API_KEY);
    pulumi = await inlineStack(env);
  });
  afterAll(() => {
    fake.close();
    for (const server of servers.values()) server.close();
  });

  it("refuses a count that leaves a VM half used, at preview", async () => {
    await expect(pulumi.stack.preview({ program: program("one", 3) })).rejects.toThrow(
      "3 devices do not go on VMs with 2 each",
    );
  });

  it("starts new VMs together, each with a host key of its own", async () => {
    let starting = 0;
    whileStarting = async () => {
      starting++;
      await vi.waitUntil(() => starting === 2, 60_000);
    };
    const { devices } = JSON.parse((await up("one", 4)).connection);
    whileStarting = async () => {};
    expect(devices.map(({ name, port }) => `${name} ${port}`)).toEqual([
      "ci-1 6443",
      "ci-2 6444",
      "ci-3 6443",
      "ci-4 6444",
    ]);
    expect(new Set(devices.map(({ ssh }) => ssh.hostKey)).size).toBe(2);
    expect(fake.vms[0]).toMatchObject({ resources: { cpu: 4 } });
    expect(fake.vms[0]?.ttlSeconds).toBeUndefined();
  });

  it("leaves the other VMs alone when the count changes", async () => {
    await up("one", 6);
    expect(events).toEqual(["ready 3 one"]);
    await up("one", 4);
    expect(events).toEqual(["drain 3 one", "delete 3 one"]);
  });

  it("stops a new image at the first VM that fails", async () => {
    await expect(up("bad", 4)).rejects.toThrow("Android did not boot");
    expect(events).toEqual(["drain 1 one", "delete 1 one"]);
    expect(images()).toEqual(["1 bad", "2 one"]);
  });

  it("drains and replaces a batch at a time", async () => {
    await up("two", 4);
    expect(events).toEqual([
      ...["delete 1 bad", "ready 1 two"],
      ...["drain 2 one", "delete 2 one", "ready 2 two"],
    ]);
  });

  it("deletes a VM that no longer answers", async () => {
    servers.get(fake.vms[0]!)!.close();
    await pulumi.stack.destroy();
    expect(fake.vms).toEqual([]);
  });
});
