import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { chooseTarget } from "../../../schemas/targets.ts";
import { droidkiln, scratchFolder, writeFiles } from "../../support/project.ts";

const sdk = { name: "a", system: "system-images;android-35;google_apis;x86_64" };
const iso = { name: "a", system: "android-x86-9" };

it("lets the target follow the engine", () => {
  expect([sdk, iso].map((spec) => chooseTarget(loadSpec(spec), {}))).toEqual(["docker", "qemu"]);
});

it.each([
  [sdk, { target: "qemu" }, "Use the docker target"],
  [iso, { target: "docker" }, "Use the qemu target"],
  [sdk, { target: "dokcer" }, "use docker"],
  [sdk, { ssh: "host" }, "DOCKER_HOST=ssh://"],
  [iso, { push: "registry.example/a" }, "droidkiln export"],
])("refuses %j with %j, and names the alternative", (spec, choice, hint) => {
  expect(() => chooseTarget(loadSpec(spec), choice)).toThrow(
    expect.objectContaining({ code: "TARGET_UNSUPPORTED", hint: expect.stringContaining(hint) }),
  );
});

/** Runs droidkiln with a `docker` that is this script, or with no `docker`. */
async function withDocker(script: string | undefined, ...args: string[]) {
  const cwd = writeFiles(scratchFolder(), { "a.yaml": sdk });
  if (script) {
    writeFiles(cwd, { docker: `#!/bin/sh\n${script}\n` });
    chmodSync(join(cwd, "docker"), 0o755);
  }
  const PATH = script ? [cwd, process.env.PATH].join(delimiter) : cwd;
  const env = { PATH, DROIDKILN_HOME: join(cwd, "home") };
  const { stdout } = await droidkiln([...args, "--json"], { cwd, env });
  return { answer: JSON.parse(stdout), locked: existsSync(join(cwd, "a.lock.json")) };
}

const notRunning =
  "echo 'Cannot connect to the Docker daemon at unix:///x. Is the docker daemon running?' >&2; exit 1";
const notRunningSince29 = "echo 'failed to connect to the docker API at unix:///x' >&2; exit 1";

describe("before anything is downloaded", () => {
  it.each([
    ["echo 28.2.2 arm64", "HOST_UNSUPPORTED"],
    [notRunning, "DOCKER_UNAVAILABLE"],
    [notRunningSince29, "DOCKER_UNAVAILABLE"],
    [undefined, "DOCKER_UNAVAILABLE"],
  ])("a build refuses the Docker `%s`", async (script, code) => {
    expect(await withDocker(script, "build", "a.yaml")).toMatchObject({
      answer: { error: { code, hint: expect.stringContaining("android-x86-9") } },
      locked: false,
    });
  });

  it("a build refuses a URL as the place to push to, and does not repeat it", async () => {
    const push = "--push=https://me:secret@registry.example/a";
    const { answer, locked } = await withDocker("echo 28.2.2 amd64", "build", "a.yaml", push);
    expect([answer.error.code, locked]).toEqual(["REFERENCE_INVALID", false]);
    expect(JSON.stringify(answer)).not.toContain("secret");
  });
});

it.each([notRunning, "echo 'context not found' >&2; exit 1", undefined])(
  "lists and prunes on a machine whose Docker is `%s`",
  async (script) => {
    expect((await withDocker(script, "images")).answer).toEqual([]);
    expect((await withDocker(script, "prune")).answer).toMatchObject({ removed: [] });
    expect((await withDocker(script, "verify", "a")).answer.error.code).toBe("IMAGE_NOT_FOUND");
  },
);
