// A fleet's real servers and clients, around a device that is only a list of what was done to it.
import { EventEmitter } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { onTestFinished } from "vitest";
import { Access } from "../../../runtime/server/access.ts";
import { listen } from "../../../runtime/server/addresses.ts";
import { openFront } from "../../../runtime/server/front.ts";
import { json } from "../../../runtime/server/route.ts";
import { signInRoutes } from "../../../runtime/server/routes/sign-in.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { makeSecrets } from "../../../stacks/fleet/secrets.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { freePort } from "../../support/ports.ts";

export const keys = { ...(await makeSecrets()).keys, fleet: "ci" };

class FakeDevice extends EventEmitter {
  manifest = { id: "phone-0123456789ab" };
  condition = { state: "ready" };
  files: string[] = [];
  resets = 0;
  /** What a reset and a slow call wait for. */
  resetting = () => Promise.resolve();
  slowCall = Promise.resolve();

  constructor(readonly name: string) {
    super();
  }

  async reset() {
    await this.resetting();
    this.files = [];
    this.resets++;
  }
}

export async function member(name = "ci-1", port?: number) {
  const device = new FakeDevice(name);
  const access = new Access("the device's own token".replaceAll(" ", "-"));
  const seen = { stopped: false, log: [] as object[] };
  const write = async ({ parameter }) => {
    if (parameter === "slowly") await device.slowCall;
    return json({ files: [...device.files], count: device.files.push(parameter) });
  };
  const membership = { keys, address: "127.0.0.1", port: port ?? (await freePort()) };
  const server = await openFront({
    ...{ device, access, membership },
    routes: [
      { method: "POST", path: "/api/files/*", needs: "owner", handle: write },
      { method: "POST", path: "/api/actions/*", needs: "owner", handle: () => json({}) },
      { method: "GET", path: "/api/screen", needs: "viewer", handle: () => json({}) },
      ...signInRoutes(access, true),
    ],
    tunnels: [{ path: "/api/tunnels/adb", needs: "owner", open: async () => new PassThrough() }],
    actions: { forget: async () => undefined, call: async () => ({ image: "AAAA" }) },
    stop: () => (seen.stopped = true),
    log: (message, fields) => seen.log.push({ message, ...fields }),
  });
  const url = `http://127.0.0.1:${await listen(server, "127.0.0.1", 0)}`;
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(() => void close());
  const call = async (token: string, path: string, body?: object, headers = {}) => {
    const response = await fetch(url + path, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    const text = await response.text();
    return {
      status: response.status,
      text,
      headers: response.headers,
      ...(text[0] === "{" && JSON.parse(text)),
    };
  };
  const acquire = (fields = {}) =>
    call(keys.leaseKey, "/api/lease/acquire", { holder: "a job", ...fields });
  const state = async () => (await call(keys.leaseKey, "/api/lease")).state;
  const entry = { name, host: "127.0.0.1", port: membership.port };
  return { device, seen, url, call, acquire, state, entry, close };
}

export function connectionOf(members: { entry: object }[], changes = {}) {
  const { leaseKey: key, certificate } = keys;
  const devices = members.map(({ entry }) => entry);
  return JSON.stringify({ version: 1, name: "ci", key, certificate, devices, ...changes });
}

/** A host's home as the relay reads it, with one device of the fleet on that port. */
export function homeWithDevice(port: number) {
  const record = { version: 1, name: "ci-1", target: "qemu", image: "phone", persistent: false };
  const home = writeFiles(scratchFolder(), {
    "devices/ci-1/device.json": JSON.stringify({ ...record, address: "", port: 1, startedAt: "" }),
    "devices/ci-1/fleet.json": JSON.stringify({ fleet: "ci", port }),
  });
  cpSync(packagePath("dist/fleet.mjs"), join(home, "fleets/ci/fleet.mjs"));
  return home;
}
