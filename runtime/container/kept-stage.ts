import { dirname, posix } from "node:path";
import type { Claim } from "../../schemas/stages.ts";
import type { KeptStage } from "../provision/cache/share.ts";
import { HOME_MOUNT, NO_NETWORK, withRuntime } from "./builder.ts";

/** In a builder: a stage on its way to or from a shared cache. */
const ENTRY = "/tmp/cache/entry";

/** A stage in the builders' volume. The cache's folder and logins stay on this machine. */
export function keptInVolume(image: string, runtimeFile: string, claim: Claim): KeptStage {
  const inBuilder = <T>(work: Parameters<typeof withRuntime<T>>[3]): Promise<T> =>
    withRuntime(image, runtimeFile, [HOME_MOUNT, NO_NETWORK], work);
  return {
    exists: () =>
      inBuilder(async (call) => JSON.parse(await call("container-has", claim)) === true),
    restore: (file) =>
      inBuilder(async (call, bench) => {
        await bench.send(file, ENTRY);
        await call("restore", { claim, file: ENTRY });
      }),
    pack: (file) =>
      inBuilder(async (call, bench) => {
        await bench.exec(["mkdir", posix.dirname(ENTRY)]);
        await call("pack", { claim, file: ENTRY });
        await bench.fetch(posix.dirname(ENTRY), dirname(file));
      }),
  };
}
