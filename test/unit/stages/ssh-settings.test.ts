import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "shlex";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { findProgram } from "../../../scripts/setup/find-program.ts";
import { resolveSsh } from "../../../stacks/targets/ssh-settings.ts";
import { writeFiles } from "../../support/project.ts";
import { makeKey } from "../../support/sshd.ts";

// `ssh -G` lists known_hosts files with spaces between them, so this path has none.
const folder = mkdtempSync(join(tmpdir(), "droidkiln-ssh-"));
let hostKey: string;

beforeAll(async () => {
  const [good, revoked] = await Promise.all(
    ["host", "revoked", "mine"].map((name) => makeKey(join(folder, name))),
  );
  hostKey = good;
  writeFiles(folder, {
    known: `[kvm1.example]:2222 ${good}\nold.example ${revoked}\n@revoked old.example ${revoked}\n`,
    config: [
      ...["Host kvm", "HostName kvm1.example", "Port 2222", "User builder"],
      ...["Host hidden", "ProxyJump kvm"],
      ...[
        "Host *",
        `UserKnownHostsFile ${folder}/known`,
        `IdentityFile ${folder}/absent`,
        `IdentityFile ${folder}/mine`,
      ],
    ].join("\n"),
    // The real ssh, which cannot be given another config by its environment.
    "bin/ssh": `#!/bin/sh\nexec ${quote(findProgram("ssh"))} -F ${folder}/config "$@"\n`,
  });
  chmodSync(join(folder, "bin/ssh"), 0o755);
  vi.stubEnv("PATH", `${folder}/bin:${process.env.PATH}`);
});

afterAll(() => rmSync(folder, { recursive: true }));

it("takes what `ssh HOST` would use", () => {
  const privateKey = readFileSync(join(folder, "mine"), "utf8");
  expect(resolveSsh({ host: "kvm" })).toMatchObject({
    host: "kvm1.example",
    port: 2222,
    user: "builder",
    hostKey,
    privateKey,
  });
  expect(resolveSsh({ host: "me@kvm1.example:2222" })).toMatchObject({ user: "me", hostKey });
  expect(resolveSsh({ host: "me@corp.example@kvm" }).user).toBe("me@corp.example");
});

it.each([
  ["kvm1.example", "No ed25519 or ECDSA host key is known for kvm1.example"],
  ["old.example", "No ed25519 or ECDSA host key is known"],
  ["hidden", "through a proxy"],
  ["me:password@kvm", "not of the form"],
])("refuses %s", (host, message) => {
  expect(() => resolveSsh({ host })).toThrow(message);
});
