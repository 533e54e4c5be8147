// The docker target behind a proxy and a private CA, on a volume that fills, with two builds at once.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { paths, USER_ID, VOLUME } from "../../runtime/container/layout.ts";
import { APT_ORIGIN } from "../support/debian-root.ts";
import { BASE, canRunDocker, startDocker, type TestDocker } from "../support/docker.ts";
import { googleOrigin, PROXY_PASSWORD, startOfficeNetwork } from "../support/office-network.ts";
import { droidkiln, scratchFolder, writeFiles } from "../support/project.ts";
import { phone } from "../support/vm-project.ts";

describe.skipIf(!canRunDocker)("Docker in an office (needs root for dockerd)", () => {
  const cwd = scratchFolder();
  let engine: TestDocker;
  let office: Awaited<ReturnType<typeof startOfficeNetwork>>;

  function build(spec: string) {
    const env = {
      ...engine.env,
      ...{ HTTPS_PROXY: office.url, NODE_EXTRA_CA_CERTS: "büro ca.pem" },
      DROIDKILN_MIRROR: `${APT_ORIGIN}=https://apt.example`,
    };
    const flags = [`--base=${BASE}`, "--accept-license=android-sdk-license"];
    return droidkiln(["build", spec, ...flags], { cwd, env });
  }

  beforeAll(async () => {
    engine = await startDocker();
    office = await startOfficeNetwork({ ...googleOrigin(), "apt.example": engine.apt.url });
    writeFiles(cwd, {
      "büro ca.pem": office.authority,
      "a.yaml": { ...phone, display: "none" },
      "b.yaml": { extends: "a.yaml", name: "other", timezone: "Asia/Tokyo" },
    });
  });
  afterAll(async () => {
    office.close();
    await engine.close();
  });

  it("installs packages, and says so when the volume has no room to unpack the SDK", async () => {
    const settings = ["type=tmpfs", "device=tmpfs", `o=size=8m,uid=${USER_ID}`];
    await engine.docker("volume", "create", ...settings.map((one) => `--opt=${one}`), VOLUME);
    // A tmpfs lasts only while a container has it.
    const holder = ["--detach", "--name=holder", `--volume=${VOLUME}:${paths.home}`];
    await engine.docker("run", ...holder, BASE, "sleep", "3600");
    const { stderr } = await build("a.yaml");
    await engine.docker("rm", "--force", "holder");
    await engine.docker("volume", "rm", VOLUME);
    expect(stderr).toMatch(/Unpacking needs .*\nhint: .*Docker's data-root.* \[DISK_FULL\]\n$/);
    expect(office.requests).toContainEqual({ url: expect.stringContaining("/tini_") });
  });

  it("builds two specs at once, with one download and one first boot", async () => {
    const results = await Promise.all(["a.yaml", "b.yaml"].map(build));
    for (const { status, output } of results) expect(status, output).toBe(0);
    expect(results.filter(({ stderr }) => /^first-boot +started/m.test(stderr))).toHaveLength(1);
    const archives = office.requests.map(({ url }) => url).filter((url) => url.endsWith(".zip"));
    expect(archives).toHaveLength(3);
    expect(await engine.containers()).toEqual([]);
  });

  it("leaves neither the authority nor the proxy's password in the image", async () => {
    const { Config } = await engine.inspect("droidkiln/phone");
    expect(JSON.stringify(Config)).not.toMatch(new RegExp(`${PROXY_PASSWORD}|CA_CERTS`));
    const words = ["-e", PROXY_PASSWORD, "-e", office.authority.split("\n")[1]];
    const search = [
      "--entrypoint=grep",
      "droidkiln/phone",
      "-rlF",
      ...words,
      "/etc",
      "/tmp",
      "/var",
    ];
    expect(
      await engine.attempt("run", "--rm", "--user=0", "--network=none", ...search),
    ).toMatchObject({
      status: 1,
      output: "",
    });
  });
});
