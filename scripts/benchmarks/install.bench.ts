// Installing the SDK, against curl, sha1sum and unzip in turn, and against Debian's sdkmanager.
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { $, fs, glob, path } from "zx";
import type { SdkPackage } from "../../schemas/generated/sdk.ts";
import { diskLikeSample } from "./filler.ts";
import { generateArchives, requireUnpacked, type Archive } from "./install/archives.ts";
import { startMirror } from "./mirror.ts";
import { debianSdkmanager } from "./install/sdkmanager.ts";
import type { Row, Rules } from "./row.ts";

export const rules: Rules = { turns: 1, worstCounts: true };

function lockedPackage({ name, size, sha1 }: Archive, port: number): SdkPackage {
  return {
    path: name,
    revision: "1",
    displayName: name,
    url: `http://127.0.0.1:${port}/${name}.zip`,
    size,
    sha1,
    license: "none",
    details: { type: "generic" },
  };
}

const install: Row = async function* ({ scratch, scale }) {
  const cwd = path.join(scratch, "work");
  const sdkmanager = await debianSdkmanager(cwd);
  const sample = await diskLikeSample();
  const archives = generateArchives(sample, scale);
  const served = new Map(archives.map(({ name, chunks }) => [`${name}.zip`, chunks]));
  const program = path.join(scratch, "ours.mjs");
  await build({
    entryPoints: [path.join(import.meta.dirname, "install/ours.ts")],
    outfile: program,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: {
      js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
    },
  });

  for (const [name, speed] of [
    ["install, 100 MB/s", 100e6],
    ["install, unthrottled", Infinity],
  ] as const) {
    const server = await startMirror((file) => served.get(file) ?? [], speed);
    const { port } = server.address() as AddressInfo;
    const packages = archives.map((archive) => lockedPackage(archive, port));
    await fs.writeJson(path.join(scratch, "lock.json"), { packages, licenses: [] });
    let peakBytes = 0;
    try {
      yield {
        name,
        async reset() {
          await fs.emptyDir(cwd);
          await $`sync --file-system ${cwd}`;
        },
        async ours() {
          const { stdout } = await $({ cwd })`${process.execPath} ${program}`;
          peakBytes = Math.max(peakBytes, Number(stdout));
        },
        async baseline() {
          for (const { url, sha1 } of packages) {
            const file = path.basename(url);
            await $({ cwd })`curl -fsS --noproxy 127.0.0.1 -o ${file} ${url}`;
            await $({ cwd, input: `${sha1}  ${file}` })`sha1sum --check`;
            await $({ cwd })`unzip -q ${file}`;
          }
        },
        rivals: { sdkmanager: () => sdkmanager(packages.map(({ url }) => url)) },
        check: async () =>
          requireUnpacked(await glob("**", { cwd, absolute: true }), archives, sample),
        notes: () => ({
          archiveMegabytes: Math.round(packages.reduce((sum, { size }) => sum + size, 0) / 1e6),
          peakMegabytes: Math.round(peakBytes / 1e6),
        }),
      };
    } finally {
      server.close();
    }
  }
};

export default install;
