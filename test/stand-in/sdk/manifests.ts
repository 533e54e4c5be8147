export interface RemotePackage {
  path: string;
  title: string;
  version: string;
  channel?: number;
  minEmulator?: string;
  image?: { api: number; tag: string; title: string };
  archive: { url: string; size: number; sha1: string; os?: string; arch?: string };
}

const SCHEMAS = "http://schemas.android.com";
const XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"';
const PROLOGUE = "<?xml version='1.0' encoding='utf-8'?>";
const LICENCE = `Terms of the stand-in

These archives hold droidkiln's stand-in for Android, made of Debian's programs & the project's own.
Nothing in them is Google's, and accepting this text accepts none of Google's licences.`;

const tag = (name: string, content?: string | number) =>
  content === undefined ? "" : `<${name}>${content}</${name}>`;
const revision = (name: string, version: string) =>
  tag(
    name,
    version
      .split(".")
      .map((part, at) => tag(["major", "minor", "micro"][at] ?? "", part))
      .join(""),
  );

function remotePackage({
  path,
  title,
  version,
  channel = 0,
  minEmulator,
  image,
  archive,
}: RemotePackage): string {
  const details = image
    ? `<type-details xsi:type="sys-img:sysImgDetailsType">
      ${tag("api-level", image.api)}${tag("base-extension", "true")}
      ${tag("tag", tag("id", image.tag) + tag("display", image.title))}${tag("abi", "x86_64")}
    </type-details>`
    : '<type-details xsi:type="generic:genericDetailsType"/>';
  const dependency =
    minEmulator &&
    `<dependency path="emulator">${revision("min-revision", minEmulator)}</dependency>`;
  return `  <remotePackage path="${path}">
    ${details}
    ${revision("revision", version)}
    ${tag("display-name", `${title} (stand-in)`)}
    <uses-license ref="android-sdk-license"/>${tag("dependencies", dependency)}
    <channelRef ref="channel-${channel}"/>
    <archives><archive>
      <complete>${tag("size", archive.size)}<checksum type="sha1">${archive.sha1}</checksum>${tag("url", archive.url)}</complete>
      ${tag("host-os", archive.os)}${tag("host-arch", archive.arch)}
    </archive></archives>
  </remotePackage>`;
}

function manifest(root: string, namespaces: string, packages: RemotePackage[]): string {
  return [
    PROLOGUE,
    `<${root} ${namespaces} ${XSI}>`,
    `  <license id="android-sdk-license" type="text">${LICENCE.replaceAll("&", "&amp;")}</license>`,
    ...["stable", "beta", "dev", "canary"].map(
      (name, id) => `  <channel id="channel-${id}">${name}</channel>`,
    ),
    ...packages.map(remotePackage),
    `</${root}>\n`,
  ].join("\n");
}

export const toolsManifest = (packages: RemotePackage[]): string =>
  manifest(
    "sdk:sdk-repository",
    `xmlns:sdk="${SCHEMAS}/sdk/android/repo/repository2/03" xmlns:generic="${SCHEMAS}/repository/android/generic/02"`,
    packages,
  );

export const imagesManifest = (packages: RemotePackage[]): string =>
  manifest(
    "sys-img:sdk-sys-img",
    `xmlns:sys-img="${SCHEMAS}/sdk/android/repo/sys-img2/03"`,
    packages,
  );

export const siteList = (folders: string[]): string =>
  [
    PROLOGUE,
    `<common:site-list xmlns:sdk="${SCHEMAS}/sdk/android/addons-list/5" xmlns:common="${SCHEMAS}/repository/android/sites-common/1" ${XSI}>`,
    ...folders.map(
      (folder) =>
        `  <site xsi:type="sdk:sysImgSiteType">${tag("displayName", folder)}${tag("url", `sys-img/${folder}/sys-img2-3.xml`)}</site>`,
    ),
    "</common:site-list>\n",
  ].join("\n");
