// Tells the Pulumi program what a build host holds, and changes nothing. It is a bundle of its own,
// small enough to be piped to `node` on a host that has no droidkiln yet. On this machine, the
// program imports it.
import { join, resolve } from "node:path";
import { homeFolder } from "../schemas/home.ts";
import type { Inspection, InspectionRequest } from "../schemas/stages.ts";
import { readClaims } from "./provision/store/claims.ts";
import { isComplete } from "./provision/store/contents.ts";

export async function inspect(request: InspectionRequest): Promise<Inspection> {
  const home = request.home === undefined ? homeFolder() : resolve(request.home);
  const [claims, ...whole] = await Promise.all([
    readClaims(home),
    ...request.outputs.map((output) => isComplete(join(home, output))),
  ]);
  return {
    home,
    arch: process.arch,
    nodeVersion: process.versions.node,
    complete: request.outputs.filter((_, index) => whole[index]),
    claims: claims.filter(({ owner }) => request.owners.includes(owner)),
  };
}

const [, script, request = ""] = process.argv;
if (script === "-")
  console.log(JSON.stringify(await inspect(JSON.parse(request) as InspectionRequest)));
