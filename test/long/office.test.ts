// Builds as an ordinary user, behind a proxy and a private CA, from a bad mirror, several at once.
import { X509Certificate } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { subjectHash } from "../../runtime/android/certificates.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { startMirror } from "../stand-in/mirror.ts";
import { canMount, privateMounts } from "../support/mounts.ts";
import { PROXY_PASSWORD, startOfficeNetwork } from "../support/office-network.ts";
import { baseSpec, execute, writeFiles } from "../support/project.ts";
import { beginFile, cutAfter, sendFile, type Handler } from "../unit/downloads/support.ts";

const NOBODY = "65534";
const cwd = mkdtempSync(join(tmpdir(), "Zoë's 电话, 100% #1-"));
const iso = readFileSync(join(process.env.STAND_IN_DIR, "android-x86.iso"));
let office: Awaited<ReturnType<typeof startOfficeNetwork>>;
let asUser: string[] = [];
const closers: (() => unknown)[] = [];

function asTheUser(command: string[], changes: NodeJS.ProcessEnv = {}) {
  const env = {
    ...{ HOME: cwd, TMPDIR: join(cwd, "tmp"), DROIDKILN_HOME: undefined, DROIDKILN_MIRROR: "" },
    ...{ https_proxy: office.url, NODE_EXTRA_CA_CERTS: "büro ca.pem", ...changes },
  };
  const [program, ...words] = [...asUser, ...command];
  return execute(program, words, { cwd, env });
}

const droidkiln = (args: string[], changes?: NodeJS.ProcessEnv) =>
  asTheUser([process.execPath, packagePath("dist/droidkiln.cjs"), ...args], changes);

async function succeeds(...args: string[]) {
  const { status, output } = await droidkiln(args);
  expect(status, output).toBe(0);
  expect(output).not.toContain(PROXY_PASSWORD);
  return output;
}

/** Root's home is closed to others, so an open one covers it, with only what the build needs. */
async function becomeNobody() {
  const mounts = await privateMounts();
  closers.push(mounts.close);
  const needed = [cachePath(), packagePath(), join(process.execPath, "../..")];
  const open = join(cwd, "root");
  mkdirSync(open);
  for (const path of needed.filter((one) => one.startsWith(`${homedir()}/`))) {
    const place = join(open, path.slice(homedir().length));
    mkdirSync(place, { recursive: true });
    await mounts.run("mount", "--bind", path, place);
  }
  await mounts.run("mount", "--rbind", open, homedir());
  await execute("chown", ["-R", `${NOBODY}:${NOBODY}`, cwd]);
  asUser = [
    ...mounts.enter(cwd),
    "setpriv",
    `--reuid=${NOBODY}`,
    `--regid=${NOBODY}`,
    "--clear-groups",
  ];
}

beforeAll(async () => {
  const mirror = await startMirror({ "/": process.env.STAND_IN_DIR });
  office = await startOfficeNetwork({ "stand-in.invalid": mirror.url });
  closers.push(office.close, mirror.close);
  writeFiles(cwd, {
    "tmp/empty": "",
    "büro ca.pem": office.authority,
    "my specs/ä.yaml": { extends: baseSpec, name: "a", warm: false },
    "my specs/ö.yaml": {
      extends: "ä.yaml",
      name: "b",
      network: { certificates: ["../büro ca.pem"] },
    },
  });
  if (canMount) await becomeNobody();
  await succeeds("lock", "my specs/ä.yaml");
  await succeeds("lock", "my specs/ö.yaml");
});
afterAll(async () => {
  await droidkiln(["stop", "--all"]);
  for (const close of closers) await close();
  rmSync(cwd, { recursive: true, force: true });
});

const build = ["build", "my specs/ä.yaml"];

it("names the fix for an unknown authority, and for the proxy's refusal", async () => {
  expect((await droidkiln(build, { NODE_EXTRA_CA_CERTS: undefined })).stderr).toMatch(
    /certificate.*\nhint: .*NODE_EXTRA_CA_CERTS.* \[DOWNLOAD_FAILED\]\n$/,
  );
  const { stderr } = await droidkiln(build, { https_proxy: office.url.replace("me:", "you:") });
  expect(stderr).toMatch(/HTTP 407.*\nhint: Put USER:PASSWORD@ in the proxy's URL/);
  expect(stderr).not.toContain(PROXY_PASSWORD);
});

it("keeps nothing of a mirror that serves wrong bytes", async () => {
  office.faults.push(...Array(3).fill(sendFile(Buffer.alloc(iso.length))));
  expect((await droidkiln(build)).stderr).toMatch(/It was not kept\.\n.*\[CHECKSUM_MISMATCH\]\n$/);
  expect(await succeeds("prune", "--dry-run")).not.toContain("downloads");
});

it("shares a download that stalls, is cut and ignores ranges, and a first boot, among three builds", async () => {
  const part = (...[request, response]: Parameters<Handler>) =>
    beginFile(request, response, iso).subarray(0, 1_000_000);
  office.requests.length = 0;
  office.faults.push(
    (...exchange) => exchange[1].write(part(...exchange)),
    (...exchange) => cutAfter(exchange[1], part(...exchange)),
    (_request, response) => response.end(iso),
  );
  const outputs = await Promise.all(
    ["ä", "ä", "ö"].map((name) => succeeds("build", `my specs/${name}.yaml`)),
  );
  expect(office.requests.map(({ range }) => range)).toEqual([
    undefined,
    "bytes=1000000-",
    expect.stringMatching(/^bytes=\d{7}-$/),
  ]);
  const countOf = (pattern: RegExp) => outputs.filter((output) => pattern.test(output)).length;
  expect(countOf(/^first-boot +started QEMU/m)).toBe(1);
  expect(countOf(/^Waiting for another build of this spec/m)).toBe(1);
  expect(countOf(/^a-\w+ is built and verified/m)).toBe(2);
  expect(countOf(/^b-\w+ is built and verified/m)).toBe(1);
});

it("keeps the shared stages for one spec when the other is destroyed", async () => {
  await succeeds("destroy", "my specs/ä.yaml");
  expect(await succeeds("build", "my specs/ö.yaml", "--preview")).toContain("No stage would run");
});

it("takes the same stages by plain `pulumi up`, in a project from `init`", async () => {
  const env = {
    PULUMI_BACKEND_URL: pathToFileURL(join(cwd, "tmp")).href,
    PULUMI_HOME: join(cwd, ".pulumi"),
  };
  await succeeds("init");
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(packagePath(), join(cwd, "node_modules/droidkiln"));
  const spec = "--config=droidkiln:spec=my specs/ö.yaml";
  for (const args of ["stack init dev".split(" "), ["up", "--yes", "--skip-preview", spec]]) {
    const { status, output } = await asTheUser(["pulumi", ...args, "--non-interactive"], env);
    expect(status, output).toBe(0);
    expect(output).not.toContain("will run");
  }
});

it("gives the guest the authority, in its system store", async () => {
  await succeeds("start", "b");
  const file = `/system/etc/security/cacerts/${subjectHash(new X509Certificate(office.authority))}.0`;
  expect(await succeeds("shell", `cat ${file}`)).toContain(office.authority.trim());
});

it("has stored the proxy's password nowhere", async () => {
  const { status, output } = await execute("grep", ["-rlF", "-D", "skip", PROXY_PASSWORD, cwd]);
  expect(status, output).toBe(1);
});
