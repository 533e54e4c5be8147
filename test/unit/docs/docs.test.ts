// One file, so that the pages are parsed once.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import own from "../../../package.json" with { type: "json" };
import { packagePath } from "../../../schemas/package-root.ts";
import { configKeys } from "../../../stacks/config.ts";
import { commandsIn, parseExample, parseMention } from "./commands.ts";
import {
  anchorsOf,
  blocksIn,
  complaints,
  filesIn,
  nodesOf,
  pages,
  productFiles,
  textOf,
} from "./pages.ts";
import { checkYaml } from "./settings.ts";
import { typeErrors } from "./typescript.ts";

/** The first group of each match, wherever the pattern is in those files. */
const matchesIn = (files, pattern) =>
  files.flatMap((place) =>
    [...textOf(place).matchAll(pattern)].map(([, value]) => ({ place, value })),
  );

const wholeFiles = (folder, pattern) =>
  filesIn(folder, pattern).map((place) => ({ place, value: textOf(place) }));

describe("examples", () => {
  test("every block is in a language that is checked, or is output", () => {
    const unchecked = nodesOf("code").filter(
      ({ lang }) => ![null, "ts", "sh", "yaml"].includes(lang),
    );
    expect(unchecked.map(({ place }) => place)).toEqual([]);
  });

  test("TypeScript compiles", () => {
    const wrong = { place: "wrong", value: 'await device.tap({ traget: "OK" });' };
    expect(typeErrors([...blocksIn("ts"), wrong])).toEqual([expect.stringMatching(/^wrong: /)]);
  });

  test("specs, stack configs and VM settings are valid", async () => {
    const shipped = wholeFiles("stacks", /^Pulumi\..*\.yaml$/);
    expect(await complaints([...blocksIn("yaml"), ...shipped], checkYaml)).toEqual([]);
  });

  test("the command line takes every command", async () => {
    const pipelines = wholeFiles("examples/ci", /\.yml$/);
    const commands = [...blocksIn("sh"), ...pipelines].flatMap(commandsIn);
    expect(commands.length).toBeGreaterThan(50);
    expect(await complaints(commands, parseExample)).toEqual([]);
  });

  test.each([
    "droidkiln buidl x",
    "droidkiln build",
    "droidkiln stop --cold",
    "droidkiln tap @e3 --report all",
  ])("and would not take `%s`", (value) =>
    expect(parseExample(commandsIn({ value })[0])).rejects.toThrow(),
  );
});

describe("what the pages and the errors' hints name", () => {
  test("commands and options exist", async () => {
    const mentions = [
      ...nodesOf("inlineCode").filter(({ value }) => /^(npx )?droidkiln /.test(value)),
      ...matchesIn(productFiles, /[ "]\\?`(droidkiln [a-z][\w -]*)\\?`[ .,)]/g),
    ];
    expect(await complaints(mentions.flatMap(commandsIn), parseMention)).toEqual([]);
  });

  test("stack config keys exist, and each is described", () => {
    const named = matchesIn(
      [...pages, ...productFiles],
      /(?<![\w/-])droidkiln:([a-z]\w*)(?![\w:])/g,
    );
    expect(named.filter(({ value }) => !configKeys.includes(value))).toEqual([]);
    const described = matchesIn(pages, /(?<=`|droidkiln:)(\w+)/g).map(({ value }) => value);
    expect(configKeys.filter((key) => !described.includes(key))).toEqual([]);
  });

  test("npm scripts exist", () => {
    const named = matchesIn(pages, /npm run (?:-s )?([\w:-]+)/g);
    expect(named.filter(({ value }) => !(value in own.scripts))).toEqual([]);
  });

  test("source files exist", () => {
    const named = [
      ...matchesIn(pages, /`((?:schemas|stacks|runtime|scripts|test)\/[\w./-]*)`/g),
      ...matchesIn(productFiles, /\b(docs\/[a-z\d-]+\.md)/g),
    ];
    expect(named.filter(({ value }) => !existsSync(packagePath(value)))).toEqual([]);
  });
});

describe("links", () => {
  const links = [
    ...nodesOf("link", "image"),
    ...matchesIn(pages, /<img src="(.*?)"/g).map(({ place, value }) => ({
      place,
      page: place,
      url: value,
    })),
  ]
    .filter(({ url }) => !/^\w+:/.test(url))
    .map(({ place, page, url }) => {
      const [path, anchor] = url.split("#");
      return { place, page, file: path ? join(dirname(page), path) : page, anchor };
    });

  test("lead to a file and a heading", () => {
    const leads = ({ file, anchor }) =>
      anchor ? anchorsOf(file).includes(anchor) : existsSync(packagePath(file));
    expect(links.filter((link) => !leads(link))).toEqual([]);
  });

  test("lead from the README to every page", () => {
    const listed = links.filter(({ page }) => page === "README.md").map(({ file }) => file);
    expect(pages.filter((page) => !listed.includes(page))).toEqual(["README.md"]);
  });
});

describe("the troubleshooting page", () => {
  const listed = matchesIn(["docs/troubleshooting.md"], /^\| (`[A-Z].*?) \|/gm).flatMap(
    ({ value }) => value.match(/[A-Z]\w+/g),
  );

  test("has every error code", () => {
    // A code is the first argument of an error, or is held in something that is called `code`.
    const given =
      /(?:Error\)?\(|super\(|failureOf\(.*, |\bcode(?: =|:) )\s*((?:\w+ \? )?"[A-Z][A-Z\d_]{3,}"(?: : "\w+")?)/g;
    const codes = matchesIn(productFiles, given).flatMap(({ value }) =>
      value.match(/(?<=")[A-Z]\w+/g),
    );
    expect(codes.length).toBeGreaterThan(200);
    const missing = codes.filter((code) => !listed.includes(code.replace(/^(INSTALL_).*/, "$1")));
    expect([...new Set(missing)]).toEqual([]);
  });

  test("has none that the product lacks", () => {
    const source = productFiles.map(textOf).join("\n");
    expect(listed.filter((code) => !new RegExp(`\\b${code}\\b`).test(source))).toEqual([]);
  });
});
