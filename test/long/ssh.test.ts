// A build on another host, through a real sshd. It uses BlissOS's layout and a local ISO.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { readStored } from "../../schemas/stored.ts";
import {
  bootTimeout,
  droidkiln,
  droidkilnJson,
  onRealAndroid,
  scratchFolder,
  writeFiles,
} from "../support/project.ts";
import { makeKey, startSshd, type Sshd } from "../support/sshd.ts";

const cwd = scratchFolder();
const remoteHome = join(scratchFolder(), "home");
const system = onRealAndroid
  ? { system: "bliss-16" }
  : { system: { iso: join(process.env.STAND_IN_DIR ?? "", "bliss.iso") }, memory: "1G" };
let sshd: Sshd;

const place = () => ["remote.yaml", ...sshd.flags(remoteHome)];

beforeAll(async () => {
  sshd = await startSshd();
  writeFiles(cwd, {
    "remote.yaml": {
      name: "remote",
      ...system,
      network: "off",
      files: [{ from: "note.txt", to: "/sdcard/" }],
    },
    "note.txt": "sent",
  });
});

afterAll(() => sshd.stop());

it("refuses a host whose key is unknown or wrong", async () => {
  const unknown = ["build", ...place().filter((word) => !word.startsWith("--ssh-host-key"))];
  expect((await droidkiln(unknown, { cwd })).stderr).toMatch(
    /No ed25519 or ECDSA host key is known[^]*\[SSH_SETTINGS\]/,
  );
  const impostor = `--ssh-host-key=${await makeKey(join(cwd, "impostor"))}`;
  const { stderr } = await droidkiln([...unknown, impostor], { cwd });
  expect(stderr).toMatch(/verification failed[^]*\[SSH_FAILED\]/);
  expect(readdirSync(join(remoteHome, ".."))).toEqual([]);
});

it("builds there, runs nothing the second time, and destroys", async () => {
  const build = () => droidkilnJson(["build", ...place(), "--boot-timeout", bootTimeout], { cwd });
  const { image, location } = await build();
  expect(location).toBe(join(remoteHome, "images", image));
  const { android, verification } = readStored("manifest", join(location, "manifest.json"));
  expect(android.api).toBe(33);
  expect(verification.checks).toContainEqual(
    expect.objectContaining({ name: "files", status: "passed" }),
  );
  expect(readdirSync(join(remoteHome, "uploads"))).toEqual([]);

  expect((await build()).stages.map(({ status }) => status)).toEqual(Array(7).fill("cached"));
  await droidkilnJson(["destroy", ...place()], { cwd });
  expect(["stages", "images"].flatMap((name) => readdirSync(join(remoteHome, name)))).toEqual([]);
});
