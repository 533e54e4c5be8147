// Writes everything that is made from a schema. With --check, fails if any of it is stale instead.
import { format, resolveConfig } from "prettier";
import { fs, glob } from "zx";
import { packagePath } from "../schemas/package-root.ts";
import { readActionTable, tableSource } from "./generate/action-table.ts";
import { typesSource } from "./generate/action-types.ts";
import { openApiOf } from "./generate/openapi.ts";
import { referenceOf } from "./generate/reference.ts";
import { schemaTypes } from "./generate/schema-types.ts";

async function write(file: string, content: string): Promise<void> {
  const filepath = packagePath(file);
  const wanted = await format(content, { ...(await resolveConfig(filepath)), filepath });
  if (!process.argv.includes("--check")) {
    await fs.outputFile(filepath, wanted);
  } else if (wanted !== (await fs.readFile(filepath, "utf8").catch(() => ""))) {
    console.error(`${filepath} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}

function writeSource(name: string, origin: string, source: string): Promise<void> {
  const banner = `// Generated from ${origin} by scripts/generate.ts.`;
  return write(`schemas/generated/${name}.ts`, `${banner}\n\n${source}`);
}

for (const file of await glob("*.schema.json", { cwd: packagePath("schemas") })) {
  const types = await schemaTypes(packagePath("schemas", file));
  await writeSource(file.replace(".schema.json", ""), file, types);
}

const table = readActionTable(await fs.readFile(packagePath("schemas/actions.yaml"), "utf8"));
await writeSource("actions", "actions.yaml", typesSource(table));
await writeSource("action-table", "actions.yaml", tableSource(table));
await write("schemas/openapi.json", JSON.stringify(openApiOf(table)));
await write("docs/actions.md", referenceOf(table));
