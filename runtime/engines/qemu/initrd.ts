import { gzipSync } from "node:zlib";

/** Set before Android's init starts, because adbd and the first dexopt come before any adb call. */
const properties = {
  // Every app in every guest can reach the host's loopback, where adbd is forwarded.
  "ro.adb.secure": "1",
  "service.adb.tcp.port": "5555",
  // Compiling each app takes over a minute under TCG. Verifying is enough to run them.
  "pm.dexopt.first-boot": "verify",
  "pm.dexopt.boot": "verify",
  "pm.dexopt.install": "verify",
  "pm.dexopt.bg-dexopt": "verify",
};

// The ISO's own init sources this with busybox and calls post_detect in the future root, once
// /data is mounted. Which file wins a property differs by release, so each gets our values.
// Android-x86 has them on a tmpfs or in the read-only system, where a bind mount covers them.
// The keys belong to the shell user, so that a restored clone can take its own without root.
// Some Bliss initrds of late 2024 mount no DATA device, because they call a function that they lack.
const hook = `post_detect()
{
	[ "$DATA" != vdb ] || mountpoint -q data || mount -t ext4 -o noatime /dev/vdb data
	mkdir -p data/misc/adb /droidkiln/edited
	cat /droidkiln/adb_keys > data/misc/adb/adb_keys
	chmod 644 data/misc/adb/adb_keys
	chown 2000 data/misc/adb/adb_keys
	mount -t tmpfs tmpfs /droidkiln/edited
	for file in default.prop system/etc/prop.default system/build.prop system/vendor/build.prop \\
		system/system_ext/etc/build.prop system/product/etc/build.prop; do
		[ -f $file ] || continue
		edited=/droidkiln/edited/$(echo $file | sed 's|/|-|g')
		{ grep -v -f /droidkiln/patterns $file; echo; cat /droidkiln/properties; } > $edited
		chmod 644 $edited
		cat $edited > $file || mount --bind $edited $file
	done
}
`;

function padToFour(bytes: Buffer): Buffer {
  return Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);
}

/** One entry in the kernel's "newc" cpio format. A folder has no content. */
function cpioEntry(name: string, content?: string): Buffer {
  const body = Buffer.from(content ?? "");
  const mode = content === undefined ? 0o40755 : 0o100644;
  const fields = [0, mode, 0, 0, 1, 0, body.length, 0, 0, 0, 0, name.length + 1, 0];
  const header = fields.map((field) => field.toString(16).padStart(8, "0")).join("");
  return Buffer.concat([padToFour(Buffer.from(`070701${header}${name}\0`)), padToFour(body)]);
}

/** The ISO's initrd followed by ours. The kernel unpacks one over the other. */
export function extendInitrd(initrd: Buffer, adbPublicKey: string): Buffer {
  const entries = Object.entries(properties);
  const archive = Buffer.concat([
    cpioEntry("droidkiln"),
    cpioEntry("droidkiln/adb_keys", adbPublicKey),
    cpioEntry(
      "droidkiln/properties",
      entries.map(([name, value]) => `${name}=${value}\n`).join(""),
    ),
    cpioEntry("droidkiln/patterns", entries.map(([name]) => `^${name}=\n`).join("")),
    cpioEntry("scripts"),
    cpioEntry("scripts/9-droidkiln", hook),
    cpioEntry("TRAILER!!!", ""),
  ]);
  return Buffer.concat([padToFour(initrd), gzipSync(archive)]);
}
