// The Markdown pages as syntax trees, for the tests that hold them to the product.
import { readdirSync, readFileSync } from "node:fs";
import { parsers } from "prettier/plugins/markdown";
import { packagePath } from "../../../schemas/package-root.ts";

export const textOf = (file: string) => readFileSync(packagePath(file), "utf8");

export function filesIn(folder: string, pattern: RegExp) {
  const names = readdirSync(packagePath(folder), { recursive: true, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).map((name) => `${folder}/${name}`);
}

export const pages = ["README.md", "test/stand-in/README.md", ...filesIn("docs", /\.md$/)];

export const productFiles = ["schemas", "stacks", "runtime", "scripts"].flatMap((folder) =>
  filesIn(folder, /\.ts$/),
);

const withDescendants = (node) => [node, ...(node.children ?? []).flatMap(withDescendants)];

const trees = await Promise.all(pages.map((page) => parsers.markdown.parse(textOf(page), {})));
const nodes = trees.flatMap((tree, index) =>
  withDescendants(tree).map((node) => ({
    ...node,
    page: pages[index],
    place: `${pages[index]}:${node.position?.start.line}`,
  })),
);

export const nodesOf = (...types: string[]) => nodes.filter(({ type }) => types.includes(type));

export const blocksIn = (language: string) =>
  nodesOf("code").filter(({ lang }) => lang === language);

/** The fragments that GitHub gives a page's headings. */
export function anchorsOf(page: string) {
  return nodesOf("heading")
    .filter((heading) => heading.page === page)
    .map((heading) => withDescendants(heading).map(({ value = "" }) => value))
    .map((words) =>
      words
        .join("")
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, "")
        .replaceAll(" ", "-"),
    );
}

/** What `check` throws for each item, after the item's place. */
export async function complaints(items, check) {
  const found = [];
  for (const item of items) {
    try {
      await check(item);
    } catch (error) {
      found.push(`${item.place}: ${error.message}`);
    }
  }
  return found;
}
