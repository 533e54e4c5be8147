// Root reaches the cache, with root's folders and logins. The devices' user packs and unpacks.
import { constants } from "node:fs";
import { chmod, chown, copyFile, lstat, mkdir, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { isSharedStage } from "../../schemas/cache.ts";
import type { StageRequest } from "../../schemas/stages.ts";
import { VM_USER, vmPaths } from "../../schemas/vm.ts";
import { remove } from "../host/files.ts";
import { keptIn, withSharedCache, type KeptStage } from "../provision/cache/share.ts";
import { hostPaths } from "./layout.ts";
import { addPackages } from "./packages.ts";
import { idsOf } from "./prepare-host.ts";
import { asDeviceUser } from "./sandbox.ts";
import { inSandbox } from "./in-sandbox.ts";

type Report = (line: string) => void;

function keptByUser(request: StageRequest, folder: string, report: Report): KeptStage {
  const entry = join(folder, "entry");
  const lend = async (command: "restore" | "pack"): Promise<void> => {
    const { uid, gid } = await idsOf(VM_USER);
    await chown(folder, uid, gid);
    const sandbox = { ...asDeviceUser, ReadWritePaths: folder };
    await inSandbox(command, { ...request, file: entry }, report, sandbox).finally(() =>
      chown(folder, 0, 0),
    );
  };
  return {
    ...keptIn(vmPaths.home, request.claim),
    async restore(file) {
      await copyFile(file, entry, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      await chmod(entry, 0o644);
      await lend("restore").finally(() => remove(entry));
    },
    async pack(file) {
      await lend("pack");
      await rename(entry, file);
      if (!(await lstat(file)).isFile()) throw new Error("The packed stage is not a file.");
      await chown(file, 0, 0);
      await chmod(file, 0o644);
    },
  };
}

export async function withCacheOnVm(
  request: StageRequest,
  report: Report,
  run: () => Promise<void>,
): Promise<void> {
  if (!request.cache || !isSharedStage(request.claim.stage.kind)) return run();
  await addPackages(["zstd"], request, report);
  await mkdir(hostPaths.exchange, { recursive: true });
  const folder = await mkdtemp(join(hostPaths.exchange, "x"));
  const kept = keptByUser(request, folder, report);
  await withSharedCache({ home: hostPaths.exchange, request, report, kept }, run).finally(() =>
    remove(folder),
  );
}
