// Holds the stand-in to its strictness, with stock adb. The product's tests rely on all of this.
import * as fs from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { makeApk } from "../stand-in/android/apk.ts";
import { buildIso } from "../stand-in/iso/build.ts";
import { freePort } from "../support/ports.ts";
import { installSdk, patiently, workplace } from "../support/stand-in-guests.ts";

test("the ISO runs the hook, asks for a key, and keeps root's powers for root", async () => {
  const { home, port, sh, adb, connect, start } = await workplace();
  const iso = await buildIso();
  await sh`xorriso -osirrox on -indev ${iso} -extract /kernel kernel -extract /initrd.img stock.img`;
  await sh`mke2fs -q -t ext4 data.img 64M && mkdir scripts`;
  const key = fs.readFileSync(join(home, ".android/adbkey.pub"), "utf8").trim();
  const hook = `post_detect() { echo ro.adb.secure=1 >>default.prop; echo '${key}' >adb_keys; }`;
  fs.writeFileSync(join(home, "scripts/9-test"), hook);
  const cpio = (await sh`echo scripts/9-test | cpio -o -H newc --quiet`).buffer();
  const stock = fs.readFileSync(join(home, "stock.img"));
  fs.writeFileSync(join(home, "initrd.img"), Buffer.concat([stock, gzipSync(cpio)]));
  const { exited } = start("qemu-system-x86_64", [
    ...[
      "-cpu",
      "Nehalem",
      "-m",
      "1G",
      "-display",
      "none",
      "-kernel",
      "kernel",
      "-initrd",
      "initrd.img",
    ],
    ...["-append", "root=/dev/ram0 console=ttyS0 quiet SRC= DATA=vdb VIRT_WIFI=0 DPI=240"],
    ...[
      "-drive",
      `file=${iso},if=virtio,format=raw,readonly=on`,
      "-drive",
      "file=data.img,if=virtio,format=raw",
    ],
    ...["-nic", `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:5555`],
  ]);
  await expect.poll(() => connect("shell", "wm density"), patiently).toBe("Physical density: 240");

  expect(await adb("shell", "setprop persist.sys.locale de-DE")).toContain("failed to set");
  await adb("root");
  await expect.poll(() => connect("shell", "id -u"), patiently).toBe("0");
  await adb("shell", "setprop persist.sys.locale de-DE");
  await expect.poll(() => adb("shell", "am get-config"), patiently).toContain("en-rUS");
  await adb("shell", "setprop ctl.restart zygote");
  await expect.poll(() => adb("shell", "am get-config"), patiently).toContain("de-rDE");

  const stranger = await workplace();
  await stranger.adb("connect", `127.0.0.1:${port}`);
  expect(await stranger.adb("-s", `127.0.0.1:${port}`, "shell", "id")).toContain("unauthorized");

  await adb("shell", "reboot -p");
  expect(await exited).toEqual([0, null]);
});

test.skipIf(process.arch !== "x64" /* as with Google's, there is no other build */)(
  "the emulator refuses unknown flags, and keeps only what was synced",
  async () => {
    const place = await workplace();
    const { home, port, sh, adb, connect, start } = place;
    await installSdk(place);
    fs.writeFileSync(
      join(home, "app.apk"),
      makeApk({ package: "org.example.app", versionCode: 7 }),
    );
    await expect(sh`emulator/emulator @phone -no-such-flag`).rejects.toThrow("unknown option");

    const boot = async () => {
      const ports = `${await freePort()},${port}`;
      const emulator = start(join(home, "emulator/emulator"), [
        "@phone",
        "-no-window",
        // A session of more than 1.5 s would be saved, with what it has not synced.
        "-no-snapshot",
        "-ports",
        ports,
      ]);
      await expect.poll(() => connect("shell", "service list"), patiently).toContain("Found 12");
      // Its first child is crashpad_handler, which outlives it.
      const { pid } = emulator.child;
      const handler = parseInt(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
      onTestFinished(() => void process.kill(handler));
      return emulator;
    };
    const first = await boot();
    await adb("shell", "touch /sdcard/synced; sync; touch /sdcard/unsynced");
    expect(await adb("install", "app.apk")).toContain("Success");
    first.child.kill("SIGTERM");
    await first.exited;

    const second = await boot();
    expect(await adb("shell", "ls /sdcard | grep synced")).toBe("synced");
    expect(await adb("shell", "pm list packages -3 --show-versioncode")).toBe(
      "package:org.example.app versionCode:7",
    );
    await adb("shell", "reboot -p");
    expect(await second.exited).toEqual([0, null]);
  },
);
