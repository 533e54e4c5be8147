// Builds, starts and leases with known secrets, and then looks for them in all that this has left:
// images, Pulumi's state, logs, output, and the command line of every process that was started.
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { sha256OfFile } from "../../schemas/hash.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { findProgram } from "../../scripts/setup/find-program.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { fleetProject } from "../support/fleet.ts";
import { baseSpec, bootTimeout, execute, scratchFolder, writeFiles } from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { startSshd } from "../support/sshd.ts";
import { traced } from "../support/traced.ts";

const secrets: Record<string, string> = {
  token: "secret-token-of-the-device",
  proxy: "secret-of-the-proxy",
  registry: "secret-of-the-registry",
  passphrase: "secret-of-the-stack",
};
const basic = (password: string) => Buffer.from(`user:${password}`).toString("base64");
/** Of a PEM file, past the header that all such keys share. */
const middleOf = (key: string) => key.split("\n")[key.includes("OPENSSH") ? 4 : 2];

/** Passes on to a server of ours what bears the password, and counts it. */
async function guard(to: string, password: string, isProxy: boolean) {
  const [header, status, challenge] = isProxy
    ? ["proxy-authorization", 407, "proxy-authenticate"]
    : ["authorization", 401, "www-authenticate"];
  const seen = { admitted: 0 };
  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    if (headers[header] !== `Basic ${basic(password)}`)
      return void response.writeHead(status, { [challenge]: 'Basic realm="test"' }).end();
    seen.admitted++;
    const { pathname, search } = new URL(url, to);
    const onward = request(to + pathname + search, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, address: `127.0.0.1:${server.address().port}` };
}

it("keeps each secret in its own private files, and nowhere else", async () => {
  const trace = traced({
    pulumi: findProgram("pulumi"),
    sshd: findProgram("sshd", `${process.env.PATH}:/usr/sbin`),
    "traced-node": process.execPath,
  });
  vi.stubEnv("PATH", trace.PATH);
  const apps = writeFiles(scratchFolder(), { "a.apk": makeApk({ package: "com.example.shop" }) });
  const [sshd, store, origin] = await Promise.all([
    startSshd(),
    startRegistry(),
    startMirror({ "/": apps }),
  ]);
  onTestFinished(
    async () => void (await Promise.all([sshd.stop(), store.close(), origin.close()])),
  );
  const proxy = await guard(origin.url, secrets.proxy, true);
  const registry = await guard(`http://${store.address}`, secrets.registry, false);
  const logins = { auths: { [registry.address]: { auth: basic(secrets.registry) } } };
  const [backend, farHome] = [scratchFolder(), scratchFolder()];
  const project = await fleetProject({
    HTTP_PROXY: `http://user:${secrets.proxy}@${proxy.address}`,
    REGISTRY_AUTH_FILE: join(writeFiles(apps, { auth: JSON.stringify(logins) }), "auth"),
    PULUMI_BACKEND_URL: `file://${encodeURI(backend)}`,
    PULUMI_CONFIG_PASSPHRASE: secrets.passphrase,
    DROIDKILN_DEBUG: "1",
  });
  let output = "";
  const droidkiln = async (args: string[], variables = {}) => {
    const options = { cwd: project.cwd, env: { ...project.options.env, ...variables } };
    const result = await execute(
      "traced-node",
      [packagePath("dist/droidkiln.cjs"), ...args],
      options,
    );
    output += result.output;
    return result;
  };
  const succeed = async (args: string[], variables = {}) => {
    const { status, output } = await droidkiln(args, variables);
    expect(status, output).toBe(0);
    return output;
  };
  onTestFinished(async () => {
    await droidkiln(["stop", "--all", "--remove"]);
    await project.close();
  }, 300_000);

  const app = {
    url: "http://apps.stand-in.invalid/a.apk",
    sha256: sha256OfFile(join(apps, "a.apk")),
  };
  writeFiles(project.cwd, { "shop.yaml": { extends: baseSpec, name: "shop", apps: [app] } });
  const cacheTo = `oci://${registry.address}/ci/stages`;
  await succeed(["build", "shop.yaml", "--boot-timeout", bootTimeout, "--cache-to", cacheTo]);
  expect([proxy.seen.admitted > 0, registry.seen.admitted > 0]).toEqual([true, true]);

  const { user, host, port, hostKey, privateKey } = sshd;
  const ssh = { host: `${user}@${host}:${port}`, hostKey, privateKey, home: farHome };
  const hosts = [{}, { ssh, name: "far", authorizedKeysFile: `${sshd.privateKeyPath}.pub` }];
  const image = { spec: "shop.yaml", bootTimeout, cacheTo };
  output += await project.up({ image, count: 2, hosts });
  output += await project.pulumi("preview", "--diff");
  const keys = JSON.parse(readFileSync(join(project.home, "fleets/ci/keys.json"), "utf8"));
  const connection = JSON.parse(readFileSync(project.file, "utf8"));
  Object.assign(secrets, {
    ...{ leaseKey: keys.leaseKey, watchKey: keys.watchKey, ownerKey: keys.ownerKey },
    ...{ tlsKey: middleOf(keys.privateKey), jobKey: middleOf(connection.sshPrivateKey) },
    ...{ sshKey: middleOf(privateKey), proxyLogin: basic(secrets.proxy) },
    registryLogin: basic(secrets.registry),
  });

  await succeed(["start", "shop", "--name", "own"], { DROIDKILN_TOKEN: secrets.token });
  for (const args of [
    ["devices"],
    ["view", "own", "--print"],
    ["home", "--device", "own"],
    ["fleet"],
  ])
    await succeed(args);
  for (const [index, device] of connection.devices.entries()) {
    const DROIDKILN_FLEET = JSON.stringify({ ...connection, devices: [device] });
    const line = `printenv DROIDKILN_TOKEN > lease; adb shell exit 7`;
    const args = ["run", `--artifacts=${project.home}/kept-${index}`, "--", "sh", "-c", line];
    expect((await droidkiln(args, { DROIDKILN_FLEET })).status, output).toBe(7);
    secrets[`lease ${index}`] = readFileSync(join(project.cwd, "lease"), "utf8").trim();
  }
  // A failure leaves logs of its own.
  const engine = project.enginePid("own");
  const environments = [engine, project.serverPid("ci-1"), project.enginePid("ci-1")].map((pid) =>
    readFileSync(`/proc/${pid}/environ`, "utf8"),
  );
  process.kill(engine, "SIGKILL");
  await expect.poll(() => succeed(["devices"]), { timeout: 120_000 }).toContain("failed");

  const foundIn = (text: string) =>
    Object.keys(secrets).filter((name) => text.includes(secrets[name]));
  const commandLines = trace.text();
  for (const started of ["skopeo", "qemu-system-x86_64", '"keep"', '"relay"', '"apply"', "adb"])
    expect.soft(commandLines).toContain(started);
  expect.soft(foundIn(commandLines)).toEqual([]);
  expect.soft(foundIn(output)).toEqual([]);
  // What lives on does not keep the secrets of the command that started it.
  expect.soft(environments.map(foundIn)).toEqual([[], [], []]);

  const roots = { [project.home]: "home", [farHome]: "far", [backend]: "backend" };
  const patterns = join(
    writeFiles(apps, { patterns: Object.values(secrets).join("\n") }),
    "patterns",
  );
  const search = await execute("grep", ["-rlFa", "-Dskip", "-f", patterns, ...Object.keys(roots)]);
  const found = {};
  for (const file of search.stdout.trim().split("\n")) {
    const [root, label] = Object.entries(roots).find(([path]) => file.startsWith(path));
    found[label + file.slice(root.length)] = foundIn(readFileSync(file, "latin1"));
    expect.soft(statSync(file).mode & 0o777, file).toBe(0o600);
  }
  const fleetKeys = ["leaseKey", "watchKey", "ownerKey", "tlsKey"];
  expect.soft(found).toEqual({
    "home/connections/ci.lease.json": ["leaseKey", "jobKey"],
    "home/connections/ci.watch.json": ["watchKey", "jobKey"],
    "home/devices/own/connection.json": ["token"],
    "home/devices/own/state/token": ["token"],
    "home/fleets/ci/keys.json": fleetKeys,
    "far/fleets/ci/keys.json": fleetKeys,
  });
  const states = await execute("grep", ["-rl", "ciphertext", project.home, backend]);
  expect.soft([project.home, backend].filter((root) => !states.stdout.includes(root))).toEqual([]);
});
