import type { ActionDefinition, Schema } from "../../schemas/actions/definition.ts";
import type { ActionTable } from "./action-table.ts";

/** Handlers see paths and every default. Callers see files, and packages as their image's type. */
type Side = "handler" | "caller";

const callerTypes: Record<string, string> = {
  upload: "Upload",
  download: "Download",
  package: "Package",
};

function comment({ description, default: fallback }: Schema): string {
  const text = [description, fallback !== undefined && `@default ${JSON.stringify(fallback)}`];
  return text.some(Boolean) ? `\n/** ${text.filter(Boolean).join(" ")} */\n` : "\n";
}

/** The source of schemas/generated/actions.ts. */
export function typesSource(table: ActionTable): string {
  const named = new Map<string, string>();

  function objectType(schema: Schema, side: Side): string {
    const { properties = {}, required = [], additionalProperties: rest } = schema;
    if (rest) return `Record<string, ${rest === true ? "unknown" : typeOf(rest, side)}>`;
    const members = Object.entries(properties).map(([key, part]) => {
      const isThere = required.includes(key) || (side === "handler" && "default" in part);
      return `${comment(part)}${key}${isThere ? "" : "?"}: ${typeOf(part, side)};`;
    });
    return members.length > 0 ? `{${members.join("")}}` : "Record<string, never>";
  }

  function typeOf(schema: Schema, side: Side): string {
    const { title, type, format = "", anyOf, items = {} } = schema;
    // A definition that holds a file has a different type on each side, so its name serves one.
    if (title && objectType(schema, side) === objectType(schema, "handler")) {
      named.set(title, `export interface ${title} ${objectType(schema, side)}`);
      return title;
    }
    if (side === "caller" && callerTypes[format]) return callerTypes[format];
    if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (anyOf) return anyOf.map((part) => typeOf(part, side)).join(" | ");
    if (type === "object") return objectType(schema, side);
    if (type === "array") return `(${typeOf(items, side)})[]`;
    return [type ?? "unknown"].flat().join(" | ").replace("integer", "number");
  }

  const entries = Object.entries(table);
  const members = (write: (action: ActionDefinition, name: string) => string): string =>
    entries.map(([name, action]) => `${name}: ${write(action, name)};`).join("\n");
  const names = (stream: boolean): string =>
    entries.flatMap(([name, action]) => (action.stream === stream ? `"${name}"` : [])).join("|");

  const methods = entries.map(([name, { description, stream, positional, arguments: args }]) => {
    const [input, [first], { required = [] }] = [`Input<Package>["${name}"]`, positional, args];
    const standsAlone = first !== undefined && required.every((key) => key === first);
    const short = standsAlone ? ` | NonNullable<${input}["${first}"]>` : "";
    const parameter = `args${required.length > 0 ? "" : "?"}: ${input}${short}`;
    const result = `${stream ? "AsyncIterable" : "Promise"}<Output["${name}"]>`;
    return `/** ${description} */\n${name}(${parameter}, options?: Options): ${result};`;
  });

  const interfaces = `
    export type ActionName = ${names(false)};
    export type StreamName = ${names(true)};

    /** As handlers see them: validated, with defaults, and uploads as paths. */
    export interface Arguments { ${members((action) => typeOf(action.arguments, "handler"))} }

    /** As handlers return them: downloads are paths. */
    export interface Result { ${members((action) => typeOf(action.result, "handler"))} }

    /** Arguments as callers give them. */
    export interface Input<Package extends string = string> {
      ${members((action) => typeOf(action.arguments, "caller"))}
    }

    /** Results as callers get them. */
    export interface Output {
      ${members((action) => typeOf(action.result, "caller"))}
    }

    /** The first positional argument may stand for the whole, as in \`tap("@e3")\`. */
    export interface Methods<Package extends string, Options> { ${methods.join("\n")} }`;
  const imports = 'import type { Download, Upload } from "../actions/files.ts";';
  return [imports, ...named.values(), interfaces].join("\n\n");
}
