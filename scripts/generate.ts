// Writes the types of every schema. With --check, fails if they are stale instead.
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { format, resolveConfig } from "prettier";
import { fs, glob, path } from "zx";

const schemas = path.join(import.meta.dirname, "../schemas");

for (const file of await glob("*.schema.json", { cwd: schemas })) {
  const target = path.join(schemas, "generated", file.replace(".schema.json", ".ts"));
  const schema = (await fs.readJson(path.join(schemas, file))) as JSONSchema;
  // A spec's `x-` keys would become an index signature, under which every typo compiles.
  delete schema.patternProperties;
  const types = await compile(schema, file, {
    cwd: schemas,
    bannerComment: `// Generated from ${file} by scripts/generate.ts.`,
    ignoreMinAndMaxItems: true,
    format: false,
  });
  const wanted = await format(types, { ...(await resolveConfig(target)), filepath: target });
  if (!process.argv.includes("--check")) {
    await fs.outputFile(target, wanted);
  } else if (wanted !== (await fs.readFile(target, "utf8").catch(() => ""))) {
    console.error(`${target} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}
