// The way to a device over SSH, with a real sshd and the real relay.
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { acquire } from "../../../runtime/fleet/acquire.ts";
import { authorize } from "../../../runtime/fleet/host/authorized-keys.ts";
import { membersOf, statusOf } from "../../../runtime/fleet/members.ts";
import { openTunnel } from "../../../runtime/server/tunnel-client.ts";
import { FleetSshHost } from "../../../stacks/fleet/fleet-runtime.ts";
import { newKeyPair } from "../../../stacks/providers/keys.ts";
import { startSshd } from "../../support/sshd.ts";
import { connectionOf, homeWithDevice, member } from "./support.ts";

test("a job leases through the relay, which leads to no other port", async () => {
  const [sshd, pair, own, other] = await Promise.all([
    startSshd(),
    newKeyPair(),
    member(),
    member("other"),
  ]);
  onTestFinished(() => sshd.stop());
  const home = homeWithDevice(own.entry.port);
  const { host, port, user, hostKey } = sshd;
  const through = (ssh = {}) => {
    const devices = [own, other].map(({ entry }) => ({
      ...entry,
      ssh: { host, port, user, hostKey, ...ssh },
    }));
    return membersOf(JSON.parse(connectionOf([], { devices, sshPrivateKey: pair.privateKey })));
  };
  await expect(acquire("ci", through(), {})).rejects.toMatchObject({ code: "FLEET_REFUSED" });

  const place = { fleet: "ci", id: "0a", authorizedKeysFile: `${sshd.privateKeyPath}.pub` };
  await authorize(home, place, pair.publicKey);
  await new FleetSshHost({
    host: `${user}@${host}:${port}`,
    hostKey,
    privateKey: pair.privateKey,
  }).requireRelay();
  await expect(acquire("ci", through({ hostKey: pair.publicKey }), {})).rejects.toMatchObject({
    code: "FLEET_REFUSED",
  });

  const members = through();
  const lease = await acquire("ci", members, {});
  expect(await Promise.all(members.map(statusOf))).toMatchObject([
    { state: "held" },
    { state: "unreachable", problem: expect.stringContaining("no such device") },
  ]);
  const [tunnel, sent] = [await openTunnel(lease.endpoint, "adb"), Buffer.alloc(1_000_000, "abc")];
  const echoed: Buffer[] = [];
  tunnel.on("data", (chunk) => echoed.push(chunk));
  for (let piece = 0; piece < 8; piece++) tunnel.write(sent);
  await expect.poll(() => Buffer.concat(echoed).length, { timeout: 50_000 }).toBe(8 * sent.length);
  expect(Buffer.concat(echoed).equals(Buffer.concat(Array(8).fill(sent)))).toBe(true);
  await Promise.all([
    once(tunnel, "end"),
    own.call(lease.endpoint.token, "/api/lease/release", {}),
  ]);
  await lease.release();
});
