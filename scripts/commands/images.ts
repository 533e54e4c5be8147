import { listImages } from "../../runtime/provision/images.ts";
import { diskBytes } from "../../runtime/provision/store/contents.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { table, type Outcome } from "../cli/outcome.ts";

export async function images(): Promise<Outcome> {
  const found = await listImages(homeFolder());
  const listed = await Promise.all(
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
  const rows = listed.map(({ id, android, target, bytes, createdAt }) => [
    id,
    android,
    target,
    formatBytes(bytes),
    `${createdAt.slice(0, 16).replace("T", " ")} UTC`,
  ]);
  const text =
    rows.length > 0
      ? table([["IMAGE", "ANDROID", "TARGET", "SIZE", "BUILT"], ...rows])
      : "There is no image yet. `droidkiln build SPEC` makes one.";
  return { json: listed, text };
}
