import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { split } from "shlex";
import { describe, expect, it } from "vitest";
import { downloadFlags } from "../../../runtime/container/builder.ts";
import { refuseForeignSettings } from "../../../runtime/container/foreign-settings.ts";
import { planServices } from "../../../runtime/display/services.ts";
import { renderSupervisord } from "../../../runtime/display/supervisord.ts";
import { installPackages, redirectSources } from "../../../schemas/apt.ts";
import { parseReference, tagOf } from "../../../schemas/docker.ts";
import { imageOutput } from "../../../schemas/stages.ts";
import { machineWith } from "../emulator/support.ts";

const settings = { server: ["serve"], serverStopSeconds: 9, runFolder: "/r", displayNumber: 7 };

it("refuses another image's variables by name, but not those of a Kubernetes Service", () => {
  const env = { EMULATOR_MEMORY: "8192", VNC_PASSWORD: "hunter2", WEB_VNC: "true" };
  expect(() => refuseForeignSettings(env)).toThrow("does not read EMULATOR_MEMORY, VNC_PASSWORD:");
  const links = ["SERVICE_HOST", "SERVICE_PORT_VNC", "PORT", "2_PORT_6080_TCP_ADDR"];
  const inPod = Object.fromEntries(links.map((name) => [`EMULATOR_${name}`, "1"]));
  expect(() => refuseForeignSettings(inPod)).not.toThrow();
});

describe("the services", () => {
  it("are only the server when there is no display", () => {
    const manifest = { machine: machineWith(), display: "none" as const };
    expect(planServices({ ...settings, manifest })).toEqual({
      services: [{ name: "device", command: ["serve"], after: [], stopSeconds: 9 }],
      staleFiles: [],
    });
  });

  it("keep their words in supervisord's file", () => {
    const word = fc.string({ unit: fc.constantFrom(..."a %(x)s;#'\"\\$\t") });
    fc.assert(
      fc.property(fc.array(word), (words) => {
        const command = ["program", ...words];
        const file = renderSupervisord([{ name: "a", command, after: [], stopSeconds: 1 }]);
        const [, line] = /^command=(.*)$/m.exec(file);
        // supervisord drops a comment, expands %, and then splits as a shell does.
        const kept = line
          .replace(/\s[;#].*/, "")
          .replace(/%(.?)/g, (_, next) => (next === "%" ? "%" : "?"));
        expect(split(kept)).toEqual(command);
      }),
    );
  });

  it("wait for the socket of what they come after", () => {
    const before = { name: "a", command: ["true"], after: [], socket: "/none", stopSeconds: 1 };
    const file = renderSupervisord([{ ...before, command: ["echo", "ran"], after: [before] }]);
    const words = split(/^command=(.*)$/m.exec(file)[1]);
    expect(() => execFileSync("timeout", ["0.5", ...words])).toThrow(
      expect.objectContaining({ status: 124 }),
    );
  });
});

describe("apt", () => {
  const mirrors = [{ prefix: "http://apt.example/debian", url: "http://me:secret@mirror/d" }];

  it("is redirected in both forms of its sources", () => {
    const sources = "deb [a=b] http://apt.example/debian x main\nURIs: http://other.example/debian";
    expect(redirectSources(sources, mirrors)).toBe(
      "deb [a=b] http://me:secret@mirror/d/ x main\nURIs: http://other.example/debian/",
    );
  });

  it("is redirected where its sources name a file of URLs, as in Debian's cloud images", async () => {
    const answers: Record<string, string> = {
      "/etc/apt": "/etc/apt/sources.list.d/debian.sources",
      "/etc/apt/sources.list.d/debian.sources": "URIs: mirror+file:///etc/apt/mirrors/debian.list",
      "/etc/apt/mirrors/debian.list": "http://apt.example/debian\n",
    };
    const written: string[] = [];
    const exec = (words: string[], stdin?: string) => {
      if (stdin) written.push(stdin);
      return Promise.resolve(answers[words[1]] ?? "");
    };
    await installPackages(exec, [], mirrors);
    expect(written).toEqual(["URIs: http://me:secret@mirror/d/"]);
  });

  it("keeps a mirror's password out of its errors", async () => {
    const exec = () => Promise.reject(new Error(`Failed to fetch ${mirrors[0].url}/Release  404`));
    await expect(installPackages(exec, [], mirrors)).rejects.toMatchObject({
      code: "PACKAGES_FAILED",
      message: "apt failed: Failed to fetch http://mirror/d/Release  404",
    });
  });
});

it.each([
  ["https://mirror.example/", {}, []],
  ["https://localhost.example/", {}, []],
  ["http://me:x@127.0.0.1:8/", {}, ["--network=host"]],
  ["https://mirror.example/", { https_proxy: "localhost:3128" }, ["--network=host"]],
  ["file:///a,b", {}, ['--mount=type=bind,readonly,"source=/a,b","target=/a,b"']],
])("gives a builder what the mirror %s needs, with %j", (url, env, flags) => {
  expect(downloadFlags([{ prefix: "https://a.example/", url }], env)).toEqual(flags);
});

describe("a name in Docker", () => {
  it("is valid for every name that a spec may have", () => {
    const names = fc.stringMatching(/^[a-z0-9]{1,8}([._-][a-z0-9]{1,8}){0,4}$/);
    fc.assert(
      fc.property(names, (name) => {
        expect(parseReference(tagOf(imageOutput(`${name}-0123456789ab`)))).toEqual({
          repository: `droidkiln/${name}`,
          tag: "0123456789ab",
        });
      }),
    );
  });

  it.each([
    ["localhost:5000/a/b", { repository: "localhost:5000/a/b" }],
    ["debian:13@sha256:ab", { repository: "debian", tag: "13", digest: "sha256:ab" }],
    ["--privileged", undefined],
    ["https://registry.example/a", undefined],
    ["Team/a b", undefined],
  ])("reads %s", (text, expected) => expect(parseReference(text)).toEqual(expected));
});
