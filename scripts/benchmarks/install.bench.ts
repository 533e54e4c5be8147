// Installing the SDK, against curl, sha1sum and unzip in turn.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { $, fs, path } from "zx";
import type { SdkPackage } from "../../schemas/generated/sdk.ts";
import { MIB } from "../../schemas/sizes.ts";
import { archives, generateArchives } from "./install/archives.ts";
import type { Row } from "./row.ts";

/** The limit is for all connections together, as on a real link. Idle time earns 20 ms at most. */
async function startMirror(folder: string, bytesPerSecond: number): Promise<Server> {
  let linkFreeAt = 0;
  async function* paced(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      const now = performance.now();
      linkFreeAt = Math.max(linkFreeAt, now - 20) + (chunk.length / bytesPerSecond) * 1000;
      if (linkFreeAt > now) await sleep(linkFreeAt - now);
      yield chunk;
    }
  }
  const server = createServer((request, response) => {
    const file = path.join(folder, path.basename(request.url ?? ""));
    const chunks = fs.createReadStream(file, { highWaterMark: MIB });
    pipeline(chunks, paced, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

async function lockedPackage(folder: string, name: string, server: Server): Promise<SdkPackage> {
  const file = path.join(folder, `${name}.zip`);
  return {
    path: name,
    revision: "1",
    displayName: name,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}.zip`,
    size: (await fs.stat(file)).size,
    sha1: (await $`sha1sum ${file}`).stdout.slice(0, 40),
    license: "none",
    details: { type: "generic" },
  };
}

const install: Row = async function* ({ scratch, scale }) {
  const checksums = await generateArchives(scratch, scale);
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
  const cwd = path.join(scratch, "work");

  for (const [name, speed] of [
    ["install, 100 MB/s", 100e6],
    ["install, unthrottled", Infinity],
  ] as const) {
    const server = await startMirror(scratch, speed);
    const packages = await Promise.all(archives.map((a) => lockedPackage(scratch, a.name, server)));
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
        check: () => $({ cwd, input: checksums })`sha1sum --check --quiet`,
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
