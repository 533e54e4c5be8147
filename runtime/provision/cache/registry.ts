// A cache in an OCI registry: one tag to an entry. skopeo brings the logins of Docker and Podman.
import { readFile, rename, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { sha256OfFile } from "../../../schemas/hash.ts";
import { run } from "../../host/run.ts";
import type { CachePlace } from "./places.ts";

const TRANSFER_TIMEOUT_MS = 2 * 3600_000;
const MEDIA = "application/vnd.oci.image";
const ABSENT = /manifest unknown|name unknown|not found/i;

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

function skopeo(args: string[], timeoutMs?: number): Promise<string> {
  // The policy is about signed container images, and a host may have none.
  return run("skopeo", ["--insecure-policy", ...args], { timeoutMs }).catch((error: unknown) => {
    if (codeOf(error) !== "PROGRAM_MISSING") throw error;
    const hint = "Install the skopeo package, or use a folder.";
    throw new DroidkilnError("PROGRAM_MISSING", "A cache in a registry needs skopeo.", hint);
  });
}

/** skopeo's `dir:` layout names each blob by its digest. */
async function asBlob(file: string, mediaType: string): Promise<Descriptor> {
  const [hash, { size }] = [sha256OfFile(file), await stat(file)];
  await rename(file, join(dirname(file), hash));
  return { mediaType, digest: `sha256:${hash}`, size };
}

export function registryPlace(repository: string): CachePlace {
  const remote = (name: string): string => `docker://${repository}:${name}`;
  // As with Docker, only a registry on loopback may do without TLS.
  const verify = `tls-verify=${String(!/^(localhost|127(\.\d+){3}|\[::1\])[:/]/.test(repository))}`;
  const copy = (side: string, from: string, to: string): Promise<string> =>
    skopeo(
      ["copy", "--quiet", "--preserve-digests", "--retry-times=3", `--${side}-${verify}`, from, to],
      TRANSFER_TIMEOUT_MS,
    );
  return {
    has: (name) =>
      skopeo(["inspect", "--raw", `--${verify}`, remote(name)]).then(
        () => true,
        (error: unknown) => {
          if (ABSENT.test(messageOf(error))) return false;
          throw error;
        },
      ),
    async fetch(name, scratch) {
      await copy("src", remote(name), `dir:${scratch}`);
      const manifest = await readFile(join(scratch, "manifest.json"), "utf8");
      const { layers } = JSON.parse(manifest) as { layers: Descriptor[] };
      return join(scratch, /^sha256:(\w+)$/.exec(layers[0]?.digest ?? "")?.[1] ?? "");
    },
    async store(name, file) {
      const folder = dirname(file);
      const layer = await asBlob(file, `${MEDIA}.layer.v1.tar+zstd`);
      // Some registries take nothing but the media types of an image.
      const settings = {
        architecture: "unknown",
        os: "unknown",
        rootfs: { type: "layers", diff_ids: [] },
      };
      await writeFile(join(folder, "config"), JSON.stringify(settings));
      const config = await asBlob(join(folder, "config"), `${MEDIA}.config.v1+json`);
      const manifest = {
        schemaVersion: 2,
        mediaType: `${MEDIA}.manifest.v1+json`,
        config,
        layers: [layer],
      };
      await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
      await copy("dest", `dir:${folder}`, remote(name));
    },
  };
}
