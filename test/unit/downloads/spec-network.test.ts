import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { adoptedNetwork, adoptNetwork } from "../../../runtime/provision/downloads/spec-network.ts";
import { buildNetworkOf } from "../../../schemas/build-network.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";

const proxyFor = (proxy: string) =>
  buildNetworkOf(loadSpec({ name: "shop", system: "android-x86-9", network: { proxy } })).proxy;

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"]) {
    vi.stubEnv(name, undefined).stubEnv(name.toUpperCase(), undefined);
  }
});
afterEach(() => void vi.unstubAllEnvs());

it.each(["localhost:8080", "127.0.0.1:8080", "10.0.2.2:8080"])(
  "builds without the proxy %s, which runs beside the device",
  (proxy) => expect(proxyFor(proxy)).toBeUndefined(),
);

it("builds through any other, unless NO_PROXY is *", () => {
  expect(proxyFor("proxy.test:3128")).toBe("http://proxy.test:3128");
  vi.stubEnv("NO_PROXY", "*");
  expect(proxyFor("proxy.test:3128")).toBeUndefined();
});

it("leaves the host's own proxy in place", () => {
  vi.stubEnv("HTTPS_PROXY", "http://own.test:1");
  adoptNetwork({ proxy: "http://proxy.test:3128" });
  expect([adoptedNetwork().proxy, process.env.https_proxy]).toEqual([undefined, undefined]);
});

it("leaves no proxy behind for what follows the downloads", () => {
  const leave = adoptNetwork({ proxy: "http://proxy.test:3128" });
  expect(process.env.https_proxy).toBe("http://proxy.test:3128");
  leave();
  expect([adoptedNetwork().proxy, process.env.https_proxy]).toEqual([undefined, ""]);
});
