// The spec's proxy and CA are the only way to the downloads: their hosts have no address, and a private CA.
// office-vm.test.ts has the kvm-vm target.
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { listen } from "../../runtime/server/addresses.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { APT_ORIGIN } from "../support/debian-root.ts";
import { BASE, canRunDocker, startDocker } from "../support/docker.ts";
import { googleOrigin, startOfficeNetwork } from "../support/office-network.ts";
import { droidkiln, droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { startSshd } from "../support/sshd.ts";
import { phone } from "../support/vm-project.ts";
import { serve } from "../unit/downloads/support.ts";

async function project(spec: object, origins: Record<string, string>, address: string) {
  const office = await startOfficeNetwork(origins, address);
  onTestFinished(office.close);
  const network = { proxy: office.address, certificates: ["ca.pem"] };
  const files = { "a.yaml": { ...spec, network }, "ca.pem": office.authority };
  return { cwd: writeFiles(scratchFolder(), files), requests: office.requests };
}

it("locks, and builds here and over SSH", async () => {
  const [origin, sshd] = [await serve((_, response) => response.end("no ISO")), await startSshd()];
  onTestFinished(() => sshd.stop());
  const spec = { name: "shop", system: { iso: "https://office.invalid/android.iso" } };
  // Loopback by another spelling, which a build does not pass over.
  const { cwd, requests } = await project(spec, { "office.invalid": origin.url }, "0.0.0.0");
  const inHome = (home: string) => ({ cwd, env: { DROIDKILN_HOME: join(cwd, home) } });

  await droidkilnJson(["lock", "a.yaml"], inHome("locking"));
  expect(requests).toHaveLength(1);
  for (const [index, flags] of [[], sshd.flags(join(cwd, "far"))].entries()) {
    const { output } = await droidkiln(["build", "a.yaml", ...flags], inHome(`building ${index}`));
    expect(requests, output).toHaveLength(2 + index);
    expect(output).toContain("is no ISO 9660 image");
  }
});

it.skipIf(!canRunDocker)("builds on a remote Docker, with apt (needs root)", async () => {
  const engine = await startDocker();
  onTestFinished(() => engine.close(), 120_000);
  const apps = await serve((_, response) => response.end(makeApk({ package: "com.example.a" })));
  const { cwd, requests } = await project(
    { ...phone, apps: [{ url: "https://apps.invalid/a.apk" }] },
    { ...googleOrigin(), "apt.invalid": engine.apt.url, "apps.invalid": apps.url },
    engine.outside,
  );
  // The proxy has no way to the engine. Docker's client would pass a proxy over for loopback.
  const remote = createServer({ allowHalfOpen: true }, (near) => {
    const path = new URL(engine.env.DOCKER_HOST).pathname;
    const far = connect({ path, allowHalfOpen: true }).on("error", () => near.destroy());
    near.on("error", () => far.destroy());
    near.pipe(far).pipe(near);
  });
  onTestFinished(() => void remote.close());
  const env = {
    ...engine.env,
    DOCKER_HOST: `tcp://${engine.outside}:${await listen(remote, engine.outside, 0)}`,
    DROIDKILN_MIRROR: `${APT_ORIGIN}=https://apt.invalid`,
  };
  await droidkilnJson(["lock", "a.yaml"], { cwd, env });
  requests.length = 0;
  const flags = [`--base=${BASE}`, "--accept-license=android-sdk-license", "--boot-timeout=3m"];
  const { location } = await droidkilnJson(["build", "a.yaml", ...flags], { cwd, env });
  const urls = requests.map(({ url }) => url).join();
  for (const part of ["/tini_", "/x11vnc_", "/emulator-linux", "/a.apk"])
    expect(urls).toContain(part);
  expect((await engine.inspect(location)).Config.Env.join()).not.toContain(engine.outside);
});
