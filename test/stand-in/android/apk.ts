import { createCipheriv } from "node:crypto";
import { crc32 } from "node:zlib";
import { u16, u32 } from "./bytes.ts";

export interface ApkOptions {
  package: string;
  /** @default 1 */
  versionCode?: number;
  /** Makes a split of this name, which has no activity. */
  split?: string;
  /** @default 21 */
  minSdk?: number;
  /** @default 34 */
  targetSdk?: number;
  testOnly?: boolean;
  /** Each gets a `lib/ABI/libnative.so`. */
  abis?: string[];
  /** Full names, such as `android.permission.CAMERA`. */
  permissions?: string[];
  /** A URL scheme that its activity opens. */
  scheme?: string;
  /** Makes it a test of this package, run by `androidx.test.runner.AndroidJUnitRunner`. */
  instruments?: string;
  /** Leaves out the APK Signing Block, which holds only padding anyway. */
  unsigned?: boolean;
  /** Bytes of filler that do not compress. */
  padding?: number;
}

type Element = [
  name: string,
  attributes: Record<string, string | number | boolean | undefined>,
  ...children: Element[],
];

const NAMESPACE = "http://schemas.android.com/apk/res/android";
/** android.R.attr. These names open the string pool, in the order of the resource map. */
const ATTRIBUTE_IDS: Record<string, number> = {
  name: 0x01010003,
  exported: 0x01010010,
  targetPackage: 0x01010021,
  scheme: 0x01010027,
  minSdkVersion: 0x0101020c,
  versionCode: 0x0101021b,
  versionName: 0x0101021c,
  targetSdkVersion: 0x01010270,
  testOnly: 0x01010272,
};
const NONE = 0xffffffff;

/** Chunks are those of androidfw's ResourceTypes.h. */
function chunk(type: number, header: Buffer, ...body: Buffer[]): Buffer {
  const rest = Buffer.concat([header, ...body]);
  return Buffer.concat([u16(type, 8 + header.length), u32(8 + rest.length), rest]);
}

function stringPool(strings: string[]): Buffer {
  const encoded = strings.map((s) =>
    Buffer.concat([u16(s.length), Buffer.from(`${s}\0`, "utf16le")]),
  );
  let size = 0;
  const offsets = encoded.map(({ length }) => (size += length) - length);
  const header = u32(strings.length, 0, 0, 28 + 4 * strings.length, 0);
  return chunk(0x0001, header, u32(...offsets), ...encoded, Buffer.alloc(size % 4));
}

function binaryXml(root: Element): Buffer {
  const strings = Object.keys(ATTRIBUTE_IDS);
  const index = (text: string) =>
    strings.includes(text) ? strings.indexOf(text) : strings.push(text) - 1;
  const node = (type: number, ...body: Buffer[]) => chunk(type, u32(1, NONE), ...body);
  function attribute(name: string, value: string | number | boolean): Buffer {
    const raw = typeof value === "string" ? index(value) : NONE;
    const type = typeof value === "string" ? 0x03 : typeof value === "number" ? 0x10 : 0x12;
    const data = typeof value === "string" ? raw : value === true ? NONE : Number(value);
    const namespace = name in ATTRIBUTE_IDS ? index(NAMESPACE) : NONE;
    return Buffer.concat([u32(namespace, index(name), raw), u16(8, type << 8), u32(data)]);
  }
  function element([name, attributes, ...children]: Element): Buffer[] {
    const encoded = Object.entries(attributes).flatMap(([key, value]) =>
      value === undefined ? [] : attribute(key, value),
    );
    const tag = u32(NONE, index(name));
    const start = node(0x0102, tag, u16(20, 20, encoded.length, 0, 0, 0), ...encoded);
    return [start, ...children.flatMap(element), node(0x0103, tag)];
  }
  const scope = u32(index("android"), index(NAMESPACE));
  const nodes = [node(0x0100, scope), ...element(root), node(0x0101, scope)];
  const resourceMap = chunk(0x0180, u32(), u32(...Object.values(ATTRIBUTE_IDS)));
  return chunk(0x0003, u32(), stringPool(strings), resourceMap, ...nodes);
}

/** apksig's layout, with one pair: VERITY_PADDING_BLOCK_ID. */
function signingBlock(): Buffer {
  const pair = Buffer.concat([u32(12, 0, 0x42726577), Buffer.alloc(8)]);
  const size = u32(pair.length + 24, 0);
  return Buffer.concat([size, pair, size, Buffer.from("APK Sig Block 42")]);
}

/** Entries are stored, and dated 1980, so that equal options give equal bytes. */
function zip(files: [name: string, data: Buffer][], block: Buffer): Buffer {
  const [entries, directory]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const [path, data] of files) {
    const name = Buffer.from(path);
    const sizes = u32(crc32(data), data.length, data.length);
    const common = Buffer.concat([u16(10, 0, 0, 0, 0x21), sizes, u16(name.length, 0)]);
    entries.push(u32(0x04034b50), common, name, data);
    directory.push(u32(0x02014b50), u16(10), common, u16(0, 0, 0), u32(0, offset), name);
    offset += 4 + common.length + name.length + data.length;
  }
  const listing = Buffer.concat(directory);
  const end = [
    u32(0x06054b50),
    u16(0, 0, files.length, files.length),
    u32(listing.length, offset + block.length),
  ];
  return Buffer.concat([...entries, block, listing, ...end, u16(0)]);
}

/** An APK with a real manifest, whose launcher activity is `.MainActivity`. It has no code or real signature. */
export function makeApk(options: ApkOptions): Buffer {
  const { versionCode = 1, minSdk = 21, targetSdk = 34, abis = [], padding = 0, split } = options;
  const { permissions = [], scheme, instruments: targetPackage } = options;
  const link: Element = [
    "intent-filter",
    {},
    ["action", { name: "android.intent.action.VIEW" }],
    ["category", { name: "android.intent.category.DEFAULT" }],
    ["category", { name: "android.intent.category.BROWSABLE" }],
    ["data", { scheme }],
  ];
  const runner: Element = [
    "instrumentation",
    { name: "androidx.test.runner.AndroidJUnitRunner", targetPackage },
  ];
  const launcher: Element = [
    "activity",
    { name: ".MainActivity", exported: true },
    [
      "intent-filter",
      {},
      ["action", { name: "android.intent.action.MAIN" }],
      ["category", { name: "android.intent.category.LAUNCHER" }],
    ],
    ...(scheme ? [link] : []),
  ];
  const manifest = binaryXml([
    "manifest",
    { versionCode, versionName: `${versionCode}.0`, package: options.package, split },
    ["uses-sdk", { minSdkVersion: minSdk, targetSdkVersion: targetSdk }],
    ...permissions.map((name): Element => ["uses-permission", { name }]),
    ...(targetPackage ? [runner] : []),
    ["application", { testOnly: options.testOnly }, ...(split || targetPackage ? [] : [launcher])],
  ]);
  const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16));
  return zip(
    [
      ["AndroidManifest.xml", manifest],
      ...abis.map((abi): [string, Buffer] => [`lib/${abi}/libnative.so`, Buffer.from(abi)]),
      ["assets/padding", noise.update(Buffer.alloc(padding))],
    ],
    options.unsigned ? Buffer.alloc(0) : signingBlock(),
  );
}
