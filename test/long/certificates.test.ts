// Android 14's mount namespaces, made in a guest with a real kernel and toybox's own nsenter.
import { expect, it, onTestFinished } from "vitest";
import {
  storeCertificates,
  trustCertificates,
  untrustedCertificates,
} from "../../runtime/android/certificates.ts";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { scratchFolder, sharedImage, writeFiles } from "../support/project.ts";
import { makeCertificate } from "../support/samples.ts";

const STORE = "/apex/com.android.conscrypt/cacerts";

/** As init's mount_namespace.cpp and zygote's UnmountStorageOnInit. */
const LIKE_ANDROID = `set -e
  busybox mount -o remount,rw /; busybox mount --make-rshared /
  mkdir -p /apex; toybox mount -t tmpfs tmpfs /apex; busybox mount --make-private /apex
  mkdir -p ${STORE}; echo updated > ${STORE}/11111111.0
  for name in zygote64 app; do
    cp /system/bin/sh /data/local/tmp/$name
    toybox unshare -m /data/local/tmp/$name -c 'busybox mount --make-rslave /; echo $$ > $0.pid; sleep 600; :' \\
      /data/local/tmp/$name </dev/null >/dev/null 2>&1 &
    until [ -s /data/local/tmp/$name.pid ]; do sleep 0.2; done
  done`;

it("reaches zygote and the apps that run, and keeps the APEX's own CAs", async () => {
  const [folder, certificates] = [scratchFolder(), scratchFolder()];
  const source = writeFiles(scratchFolder(), { "ca.pem": makeCertificate("/CN=Ours") });
  await storeCertificates([`${source}/ca.pem`], certificates);
  await deriveMachine((await sharedImage()).location, folder, "refer");
  const running = await RunningMachine.launch(folder, { report: () => undefined });
  onTestFinished(() => running.destroy());
  const { guest } = running;
  await running.waitUntilReady(180_000);
  await guest.becomeRoot();
  await guest.run(["sh", "-c", `trap '' HUP; ${LIKE_ANDROID}`]);
  const [ours] = await untrustedCertificates(guest, certificates);
  expect(ours).toMatch(/^[\da-f]{8}\.0$/);

  await trustCertificates(guest, certificates);
  for (const name of ["zygote64", "app"]) {
    const view = `/proc/${await guest.run(["cat", `/data/local/tmp/${name}.pid`])}`;
    expect((await guest.run(["ls", `${view}/root${STORE}`])).split("\n")).toEqual(
      ["11111111.0", ours].sort(),
    );
    expect(await guest.run(["grep", "-c", ` ${STORE} `, `${view}/mounts`])).toBe("1");
  }
  expect(await untrustedCertificates(guest, certificates)).toEqual([]);

  const unmount = `nsenter --mount=/proc/$(cat /data/local/tmp/zygote64.pid)/ns/mnt -- umount ${STORE}`;
  await guest.run(["sh", "-c", unmount]);
  expect(await untrustedCertificates(guest, certificates)).toEqual([ours]);
});
