import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, posix } from "node:path";
import type { App, FileCopy } from "../generated/spec.ts";
import type { SystemChoice } from "./hardware.ts";
import type { Path } from "./problems.ts";
import type { SpecReader } from "./reader.ts";
import {
  filesUnder,
  isFolder,
  isUrl,
  localSource,
  signatures,
  sourceAt,
  type Source,
} from "./sources.ts";

/** The files that a spec puts on its device. */
export interface Contents {
  apps: { apks: Source[]; grant: boolean }[];
  files: { content: Source; to: string; mode: string }[];
  certificates: Source[];
  armBridge?: Source;
}

const SHELL_CAN_WRITE = /^\/(sdcard|storage\/emulated\/0|data\/local\/tmp)\//;

function apksAt(reader: SpecReader, at: Path, written: string, sha256?: string): Source[] {
  if (/\.(aab|apks|xapk|apkm)$/i.test(written)) {
    reader.refuse(at, "names a bundle, not an APK. Extract its APKs into a folder, and name that.");
    return [];
  }
  const folder = reader.hostPath(at, written);
  if (isUrl(written) || !isFolder(folder))
    return [sourceAt(reader, at, written, { sha256, signature: signatures.apk })];
  const names = readdirSync(folder)
    .filter((name) => /\.apk$/i.test(name))
    .sort();
  if (names.length === 0) reader.refuse(at, "names a folder with no APK in it.");
  if (sha256) reader.refuse(at, "names a folder, which cannot have a sha256.");
  return names.map((name) => localSource(reader, at, join(folder, name), signatures.apk));
}

function readApp(reader: SpecReader, app: App, at: Path): Contents["apps"][number] {
  if (typeof app === "string") return { apks: apksAt(reader, at, app), grant: false };
  const { path, url, splits, sha256, grant = false } = app;
  if ([path, url, splits].filter(Boolean).length !== 1)
    reader.refuse(at, "needs exactly one of path, url and splits.");
  if (splits && sha256)
    reader.refuse([...at, "sha256"], "cannot cover several splits. The lock pins each URL.");
  const single = path ?? url;
  const apks = single
    ? apksAt(reader, [...at, path ? "path" : "url"], single, sha256)
    : (splits ?? []).flatMap((split, index) => apksAt(reader, [...at, "splits", index], split));
  return { apks, grant };
}

function readCopy(reader: SpecReader, copy: FileCopy, at: Path, root: boolean): Contents["files"] {
  const { from, sha256 } = copy;
  const to = posix.normalize(copy.to);
  const [, mode = ""] = /^(?:0o?)?([0-7]{3})$/.exec(String(copy.mode ?? 644)) ?? [];
  if (!mode) reader.refuse([...at, "mode"], "must be three octal digits, such as 644 or 755.");
  if (!SHELL_CAN_WRITE.test(`${to}/`)) {
    if (!to.startsWith("/data/"))
      reader.refuse(
        [...at, "to"],
        "must be under /sdcard or /data. Nothing else survives a reboot.",
      );
    else if (!root)
      reader.refuse(
        [...at, "to"],
        "needs root, which this system lacks. Use /sdcard or /data/local/tmp.",
      );
  }
  const fromAt = [...at, "from"];
  const folder = reader.hostPath(fromAt, from);
  if (!isUrl(from) && isFolder(folder)) {
    if (sha256) reader.refuse(fromAt, "names a folder, which cannot have a sha256.");
    return filesUnder(reader, fromAt, folder).map((name) => ({
      content: localSource(reader, fromAt, join(folder, name)),
      to: posix.join(to, name),
      mode,
    }));
  }
  const content = sourceAt(reader, fromAt, from, { sha256 });
  const name = basename(
    "path" in content ? content.path : (URL.parse(content.url)?.pathname ?? ""),
  );
  const namesFolder = to.endsWith("/") || `${to}/`.replace(SHELL_CAN_WRITE, "") === "";
  return [{ content, to: namesFolder ? posix.join(to, name) : to, mode }];
}

function readCertificate(reader: SpecReader, written: string, at: Path): Source {
  const path = reader.hostPath(at, written);
  const before = reader.problems.length;
  const source = localSource(reader, at, path);
  if (reader.problems.length > before) return source;
  const bytes = readFileSync(path);
  if (bytes.includes("PRIVATE KEY"))
    reader.refuse(at, "holds a private key. Give the certificate alone.");
  try {
    new X509Certificate(bytes);
  } catch {
    reader.refuse(at, "is not a certificate in PEM or DER form.");
  }
  return source;
}

export function readContents(reader: SpecReader, { id, kind }: SystemChoice): Contents {
  const { apps = [], files = [], network, armBridge } = reader.spec;
  const certificates = (typeof network === "object" && network.certificates) || [];
  const certificatesAt = ["network", "certificates"];
  if (certificates.length > 0 && !kind.root) {
    reader.refuse(
      certificatesAt,
      `needs root, which ${id} lacks. Use a google_apis or default image.`,
    );
  }
  if (armBridge && !kind.armBridge)
    reader.refuse(["armBridge"], `is for Android-x86 9; ${id} does not take one.`);
  return {
    apps: apps.flatMap((app, index) => readApp(reader, app, ["apps", index])),
    files: files.flatMap((copy, index) => readCopy(reader, copy, ["files", index], kind.root)),
    certificates: certificates.map((written, index) =>
      readCertificate(reader, written, [...certificatesAt, index]),
    ),
    armBridge: armBridge
      ? sourceAt(reader, ["armBridge"], armBridge, { signature: signatures.squashfs })
      : undefined,
  };
}
