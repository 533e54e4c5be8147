import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { SdkLock } from "../../../schemas/generated/sdk.ts";
import { linkTree } from "../../host/files.ts";
import type { Unpacking } from "../downloads/job.ts";
import type { DownloadStore } from "../downloads/store.ts";
import { licenseFile, packageFolder } from "./names.ts";
import { packageXml } from "./package-xml.ts";
import { ZipUnpacker } from "./zip/unpacker.ts";

const unpacking: Unpacking = {
  create: (scratch, { url }) => new ZipUnpacker(scratch, url),
  expansion: 2.5,
};

/**
 * Fills `folder` as sdkmanager would, with read-only hard links into the store. It records the
 * lock's licences as accepted, so call it only once the user has accepted them.
 */
export async function installSdk(
  { packages, licenses }: SdkLock,
  folder: string,
  { store }: { store: DownloadStore },
): Promise<void> {
  const places = packages.map((sdkPackage) => ({
    sdkPackage,
    target: join(folder, packageFolder(sdkPackage.path)),
  }));
  await store.unpackAll(packages, unpacking, async (trees) => {
    for (const [index, { sdkPackage, target }] of places.entries()) {
      await rm(target, { recursive: true, force: true });
      await linkTree(trees[index] ?? "", target);
      // An archive may bring its own, which is shared and must not be written through.
      await rm(join(target, "package.xml"), { force: true });
      await writeFile(join(target, "package.xml"), packageXml(sdkPackage));
    }
  });
  // Some emulator releases take a folder for an SDK only if it has platforms/.
  for (const name of ["licenses", "platforms"])
    await mkdir(join(folder, name), { recursive: true });
  for (const { id, hash } of licenses) {
    await writeFile(join(folder, licenseFile(id)), `\n${hash}`);
  }
}
