import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { deviceTools } from "../../../scripts/actions/mcp-devices.ts";
import { start } from "../../../scripts/commands/start.ts";
import { scratchFolder } from "../../support/project.ts";

vi.mock("../../../scripts/commands/start.ts", () => ({ start: vi.fn() }));
vi.mock("../../../runtime/devices/status.ts", () => ({
  observe: async () => ({ state: "ready" }),
}));
afterEach(() => void vi.unstubAllEnvs());

/** Its devices are records in a real registry, with no server. */
function agent() {
  const home = scratchFolder();
  vi.stubEnv("DROIDKILN_HOME", home);
  const register = (name, changes = {}) => {
    const folder = join(home, "devices", name);
    const record = {
      version: 1,
      name,
      target: "qemu",
      image: "phone-0123456789ab",
      persistent: false,
      address: "127.0.0.1",
      port: 1,
      startedAt: "2020-01-01T00:00:00Z",
      ...changes,
    };
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "device.json"), JSON.stringify(record));
    return { ...record, folder };
  };
  let count = 0;
  vi.mocked(start).mockImplementation(async () => ({ json: [register(`phone-${++count}`)] }));
  const tools = deviceTools({ use: async () => {} }, []);
  const call = (tool, args) =>
    tools.find(({ name }) => name === tool).run(args, new AbortController().signal);
  return { home, register, call };
}

it("starts four devices at most, also when they are asked for at once", async () => {
  const { call } = agent();
  const asked = Array.from({ length: 6 }, () =>
    call("startDevice", { image: "phone" }).then(
      () => "started",
      ({ code }) => code,
    ),
  );
  expect(await Promise.all(asked)).toEqual([
    ...Array(4).fill("started"),
    ...Array(2).fill("LIMIT_REACHED"),
  ]);
});

it("discards its own device, but not someone else's that has since taken the name", async () => {
  const { home, register, call } = agent();
  const names = ["phone-1", "phone-2"];
  await Promise.all(names.map(() => call("startDevice", { image: "phone" })));
  register("phone-2", { persistent: true, startedAt: "2020-01-02T00:00:00Z" });
  for (const name of names) await call("stopDevice", { name });
  expect(names.map((name) => existsSync(join(home, "devices", name)))).toEqual([false, true]);
});
