import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { framebufferFor, qemuArguments } from "../../../runtime/engines/qemu/command-line.ts";
import { extendInitrd } from "../../../runtime/engines/qemu/initrd.ts";
import { readBootFiles } from "../../../runtime/engines/qemu/iso.ts";
import { codeOf } from "../../../schemas/errors.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

function makeIso(files: Record<string, string>) {
  const folder = writeFiles(scratchFolder(), files);
  const iso = join(scratchFolder(), "a.iso");
  execFileSync("xorriso", ["-as", "mkisofs", "-J", "-R", "-o", iso, "."], {
    cwd: folder,
    stdio: "pipe",
  });
  return iso;
}

describe("an ISO", () => {
  const files = { kernel: "the kernel", "initrd.img": "the initrd", "system.efs": "" };

  it("gives its boot files, also from a root of several sectors", async () => {
    const filler = Object.fromEntries(Array.from({ length: 90 }, (_, n) => [`a${n}.txt`, ""]));
    const { kernel, initrd } = await readBootFiles(makeIso({ ...filler, ...files }));
    expect([kernel.toString(), initrd.toString()]).toEqual(["the kernel", "the initrd"]);
  });

  it("of another system is refused", async () => {
    await expect(readBootFiles(makeIso({ kernel: "", "initrd.img": "" }))).rejects.toThrow(
      "holds no Android system",
    );
    await expect(readBootFiles(makeIso({ "system.sfs": "" }))).rejects.toThrow("has no kernel");
  });

  it("that is damaged anywhere is read or refused, and never crashes the reader", async () => {
    const path = makeIso(files);
    const whole = readFileSync(path);
    const root = whole.readUInt32LE(16 * 2048 + 158) * 2048;
    const place = fc.oneof(
      fc.integer({ min: 16 * 2048 + 150, max: 16 * 2048 + 190 }),
      fc.integer({ min: root, max: root + 700 }),
    );
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1 }),
        async (changes) => {
          const damaged = Buffer.from(whole);
          for (const [offset, byte] of changes) damaged[offset] = byte;
          writeFileSync(path, damaged);
          expect(await readBootFiles(path).then(() => "ISO_UNUSABLE", codeOf)).toBe("ISO_UNUSABLE");
        },
      ),
    );
  });
});

describe("the initrd", () => {
  it("is the ISO's own, then an aligned archive that cpio reads", () => {
    fc.assert(
      fc.property(fc.uint8Array(), fc.string({ unit: "grapheme" }), (original, key) => {
        const initrd = extendInitrd(Buffer.from(original), key);
        expect([...initrd.subarray(0, original.length)]).toEqual([...original]);
        const input = gunzipSync(initrd.subarray(Math.ceil(original.length / 4) * 4));
        expect(
          execFileSync("cpio", ["-i", "--quiet", "--to-stdout", "droidkiln/adb_keys"], {
            input,
          }).toString(),
        ).toBe(key);
      }),
      { numRuns: 20 },
    );
  });
});

describe("QEMU's command line", () => {
  const { machine } = loadSpec({ name: "a", system: "android-x86-9" });
  const line = (host: object, changes = {}) =>
    qemuArguments(
      { ...machine, ...changes },
      ["data.0.qcow2"],
      { kvm: false, version: "7.2.22", arch: "x64", memoryMib: 16_000, ...host },
      "/a,b",
    ).join(" ");

  it.each([
    [{}, "tcg,thread=multi,tb-size=512 -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"],
    [{ arch: "arm64", memoryMib: 4000 }, "tcg,thread=single,tb-size=256"],
    [{ arch: "arm64", version: "10.0.2" }, "thread=multi"],
    [{ kvm: true }, "-accel kvm -cpu host"],
  ])("suits the host %j", (host, expected) => {
    expect(line(host)).toContain(expected);
  });

  it("opens nothing beyond loopback, and can cut the guest off", () => {
    expect(line({})).toMatch(
      /restrict=off,hostfwd=tcp:127\.0\.0\.1:.* -qmp stdio .*-vnc unix:\/a,,b/,
    );
    expect(line({}, { offline: true })).toContain("restrict=on");
  });

  it("has a framebuffer from which `wm size` reaches any screen that a spec may ask for", () => {
    fc.assert(
      fc.property(
        fc.integer({ min: 200, max: 3840 }),
        fc.integer({ min: 200, max: 3200 }),
        (width, height) => {
          const [w, h] = framebufferFor({ width, height, density: 160 }).split("x").map(Number);
          expect(2 * w >= width && 2 * h >= height).toBe(true);
        },
      ),
    );
    expect(framebufferFor(machine.screen)).toBe("1280x720");
  });
});
