import { listContainerImages } from "../../runtime/container/images.ts";
import { listImages } from "../../runtime/provision/images.ts";
import { diskBytes } from "../../runtime/provision/store/contents.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { listVmImages } from "../build/vm/inventory.ts";
import { table, type Outcome } from "../cli/outcome.ts";

export async function images({ backend }: { backend?: string[] } = {}): Promise<Outcome> {
  const [found, inDocker, ofVms] = await Promise.all([
    listImages(homeFolder()),
    listContainerImages(),
    listVmImages(backend),
  ]);
  const bundles = await Promise.all(
    found.map(async ({ folder, manifest: { id, name, target, android, machine, createdAt } }) => {
      return {
        id,
        name,
        target,
        engine: machine.engine,
        android: android.release,
        createdAt,
        bytes: await diskBytes(folder),
        location: folder,
      };
    }),
  );
  const listed = [
    ...bundles,
    ...inDocker.map(({ id, name, android, createdAt, details, tag }) => {
      const kind = { target: "docker", engine: "emulator" };
      return { id, name, ...kind, android, createdAt, bytes: details.Size, location: tag };
    }),
    ...ofVms.map(({ id, name, manifest, provider, createdAt, reference }) => {
      const kind = { target: `kvm-vm (${provider})`, engine: "emulator" };
      const facts = { name: manifest?.name ?? name, android: manifest?.android.release ?? "-" };
      return { id, ...facts, ...kind, createdAt, bytes: undefined, location: reference };
    }),
  ];
  const rows = listed.map(({ id, android, target, bytes, createdAt }) => [
    id,
    android,
    target,
    bytes === undefined ? "-" : formatBytes(bytes),
    `${createdAt.slice(0, 16).replace("T", " ")} UTC`,
  ]);
  const text =
    rows.length > 0
      ? table([["IMAGE", "ANDROID", "TARGET", "SIZE", "BUILT"], ...rows])
      : "There is no image yet. `droidkiln build SPEC` makes one.";
  return { json: listed, text };
}
