import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { codeOf } from "../../../schemas/errors.ts";
import type { Claim } from "../../../schemas/stages.ts";
import { namesIn, remove, writeJson } from "../../host/files.ts";

const nameOf = ({ output, token }: Pick<Claim, "output" | "token">): string =>
  `${basename(output)}@${token}.json`;

export function addClaim(home: string, claim: Claim): Promise<void> {
  return writeJson(join(home, "claims", nameOf(claim)), claim);
}

export function removeClaim(home: string, claim: Pick<Claim, "output" | "token">): Promise<void> {
  return remove(join(home, "claims", nameOf(claim)));
}

/** The claims on one output or on all, oldest first. */
export async function readClaims(home: string, output?: string): Promise<Claim[]> {
  const prefix = output === undefined ? "" : `${basename(output)}@`;
  const names = (await namesIn(join(home, "claims"))).filter(
    (name) => name.startsWith(prefix) && name.endsWith(".json"),
  );
  // One at a time: a home may have more claims than a process may open files.
  const read = (path: string): { time: number; claim: Claim }[] => {
    try {
      return [
        {
          time: statSync(path).mtimeMs,
          claim: JSON.parse(readFileSync(path, "utf8")) as Claim,
        },
      ];
    } catch (error) {
      // Released meanwhile, or cut short by a power failure. Its stack claims again.
      if (codeOf(error) === "ENOENT" || error instanceof SyntaxError) return [];
      throw error;
    }
  };
  const found = names.flatMap((name) => read(join(home, "claims", name)));
  return found.sort((a, b) => a.time - b.time).map(({ claim }) => claim);
}
