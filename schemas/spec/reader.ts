import type { Spec } from "../generated/spec.ts";
import { nodeAt, type Located } from "./located.ts";
import { formatPath, type Path, type Problem } from "./problems.ts";
import { resolveFrom } from "./read.ts";
import { checkShape } from "./shape.ts";

/** A spec that is being interpreted, and the problems found so far. */
export class SpecReader {
  readonly spec: Spec;
  readonly problems: Problem[];
  readonly #root: Located;

  constructor(root: Located) {
    this.#root = root;
    ({ spec: this.spec, problems: this.problems } = checkShape(root));
  }

  /** `predicate` completes a sentence whose subject is the key. */
  refuse(path: Path, predicate: string): void {
    this.problems.push({
      ...nodeAt(this.#root, path).place,
      message: `${formatPath(path)} ${predicate}`,
    });
  }

  /** Resolves a path against the file that holds it, which may be a base. */
  hostPath(path: Path, written: string): string {
    return resolveFrom(nodeAt(this.#root, path).place.file, written);
  }
}
