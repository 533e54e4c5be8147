import { containerPackages, displayPackages } from "../../schemas/system-packages.ts";
import { buildDebianRoot } from "./debian-root.ts";

export { APT_ORIGIN } from "./debian-root.ts";

/** A root for `docker import`. */
export function buildDockerBase(cacheDir: string) {
  return buildDebianRoot(cacheDir, {
    name: "docker-base",
    packages: [...containerPackages, ...displayPackages],
    leftOut: ["tini", "x11vnc"],
    fileName: "root.tar",
  });
}
