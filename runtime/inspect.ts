// Tells the Pulumi program what a build host holds, and changes nothing. It is a bundle of its own,
// small enough to be piped to `node` on a host that has no droidkiln yet.
import { join, resolve } from "node:path";
import { homeFolder } from "../schemas/home.ts";
import type { Inspection, InspectionRequest } from "../schemas/stages.ts";
import { readClaims } from "./provision/store/claims.ts";
import { isComplete } from "./provision/store/contents.ts";

const request = JSON.parse(process.argv[2] ?? "") as InspectionRequest;
const home = request.home === undefined ? homeFolder() : resolve(request.home);
const whole = await Promise.all(request.outputs.map((output) => isComplete(join(home, output))));
const inspection: Inspection = {
  home,
  arch: process.arch,
  nodeVersion: process.versions.node,
  complete: request.outputs.filter((_, index) => whole[index]),
  claims: (await readClaims(home)).filter(({ owner }) => request.owners.includes(owner)),
};
console.log(JSON.stringify(inspection));
