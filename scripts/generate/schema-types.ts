import { compile, type JSONSchema } from "json-schema-to-typescript";
import { fs, path } from "zx";

/** The types of a NAME.schema.json. */
export async function schemaTypes(file: string): Promise<string> {
  const schema = (await fs.readJson(file)) as JSONSchema;
  // A spec's `x-` keys would become an index signature, under which every typo compiles.
  delete schema.patternProperties;
  return compile(schema, path.basename(file), {
    cwd: path.dirname(file),
    bannerComment: "",
    ignoreMinAndMaxItems: true,
    format: false,
  });
}
