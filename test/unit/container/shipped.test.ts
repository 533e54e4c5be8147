import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { resolveSdk } from "../../../runtime/provision/sdk/resolve.ts";
import { baseOf, readLock, requireCurrentLock } from "../../../schemas/lock.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { planImage } from "../../../stacks/plan.ts";

const corpus = resolve(import.meta.dirname, "../../../../shared/corpus/sdk/repository");
const mirrors = [{ prefix: "https://dl.google.com/android/repository/", url: `file://${corpus}/` }];
const specs = readdirSync(packagePath("images"))
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => loadSpec(packagePath("images", file)))
  .filter(({ machine }) => machine.engine === "emulator");

it("ships five SDK specs", () => expect(specs).toHaveLength(5));

describe.each(specs)("$name", (spec) => {
  const lock = readLock(spec.lockFile);

  it("has a current lock with no base, and a stack config that accepts no licence", () => {
    requireCurrentLock(lock, spec);
    expect(lock.base).toBeUndefined();
    const stack = parse(readFileSync(packagePath("stacks", `Pulumi.${spec.name}.yaml`), "utf8"));
    expect(stack).toEqual({ config: { "droidkiln:spec": `images/${spec.name}.yaml` } });
    expect(() => planImage(spec)).toThrow(
      expect.objectContaining({ code: "LICENSE_NOT_ACCEPTED" }),
    );
  });

  // Google's manifests are not part of this repository.
  it.skipIf(!existsSync(corpus))("is locked as Google's manifests resolve it", async () => {
    expect(lock.sdk.resolved).toEqual(await resolveSdk(lock.sdk.request, mirrors));
  });
});

it("builds on the lock's base, unless another is asked for", () => {
  const base = { image: "debian:13", digest: `sha256:${"0".repeat(64)}` };
  const lock = { version: 1 as const, downloads: [], base };
  const pinned = `debian:13@${base.digest}`;
  expect([undefined, "debian:13", "mine"].map((wanted) => baseOf(lock, wanted))).toEqual([
    pinned,
    pinned,
    "mine",
  ]);
});
