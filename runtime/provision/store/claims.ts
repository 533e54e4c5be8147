import { readFile, stat } from "node:fs/promises";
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
  const read = async (path: string): Promise<{ time: number; claim: Claim }[]> => {
    try {
      return [
        {
          time: (await stat(path)).mtimeMs,
          claim: JSON.parse(await readFile(path, "utf8")) as Claim,
        },
      ];
    } catch (error) {
      // Released meanwhile, or cut short by a power failure. Its stack claims again.
      if (codeOf(error) === "ENOENT" || error instanceof SyntaxError) return [];
      throw error;
    }
  };
  const found = (await Promise.all(names.map((name) => read(join(home, "claims", name))))).flat();
  return found.sort((a, b) => a.time - b.time).map(({ claim }) => claim);
}
