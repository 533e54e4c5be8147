// Reads schemas/actions.yaml into the table from which everything else is made.
import { parse } from "yaml";
import {
  holds,
  kebabCase,
  type ActionDefinition,
  type Schema,
} from "../../schemas/actions/definition.ts";

export type ActionTable = Record<string, ActionDefinition>;

interface Entry extends Partial<Omit<ActionDefinition, "arguments">> {
  arguments?: Record<string, Schema>;
  required?: string[];
}

interface Source {
  definitions: Record<string, Schema>;
  actions: Record<string, Entry>;
}

const ENTRY_KEYS =
  "group description core effect needs stream arguments required positional result shows errors";
/** Options of every action's command, and methods of every client. */
const TAKEN_OPTIONS = "device serial url tokenFile deadline output force json help";
const TAKEN_NAMES = "call stream close image then";

/** Writes references out, and closes every object that names its properties. */
function expand(schema: Schema, definitions: Source["definitions"]): Schema {
  const { $ref, ...own } = schema;
  const inner = (part: Schema): Schema => expand(part, definitions);
  if (typeof $ref === "string") {
    const title = $ref.replace("#/definitions/", "");
    if (!definitions[title]) throw new Error(`actions.yaml has no definition ${title}.`);
    return inner({ title, ...definitions[title], ...own });
  }
  const { properties, items, anyOf } = own;
  // Some model APIs refuse a schema with no type.
  if (own.enum) own.type ??= typeof own.enum[0] === "number" ? "integer" : "string";
  if (items) own.items = inner(items);
  if (anyOf) own.anyOf = anyOf.map(inner);
  if (properties) {
    const entries = Object.entries(properties).map(([key, part]) => [key, inner(part)] as const);
    own.properties = Object.fromEntries(entries);
    own.additionalProperties ??= false;
  }
  return own;
}

function define(name: string, entry: Entry, definitions: Source["definitions"]): ActionDefinition {
  const { group, description, effect, needs, shows, required, positional = [] } = entry;
  const fault = (text: string): Error => new Error(`actions.yaml: ${name} ${text}.`);
  const isIn = (list: string, word: string): boolean => list.split(" ").includes(word);
  if (!group || !description || !effect || !entry.result)
    throw fault("needs a group, a description, an effect and a result");
  const properties = entry.arguments ?? {};
  const args = expand({ type: "object", properties, ...(required && { required }) }, definitions);
  const result = expand(entry.result, definitions);

  if (isIn(TAKEN_NAMES, name)) throw fault("is the name of a client's own member");
  for (const key of Object.keys(entry))
    if (!isIn(ENTRY_KEYS, key)) throw fault(`has the unknown key ${key}`);
  for (const key of [...positional, ...(required ?? [])])
    if (!(key in properties)) throw fault(`has no argument ${key}`);
  for (const key of Object.keys(properties))
    if (isIn(TAKEN_OPTIONS, key) && !positional.includes(key))
      throw fault(`has the argument ${key}, which is an option of every command`);
  if (shows && !result.properties?.[shows]) throw fault(`has no result field ${shows}`);

  return {
    ...{ command: kebabCase(name), group, description, core: entry.core ?? false, effect, needs },
    stream: entry.stream ?? false,
    uploads: holds(args, "upload"),
    downloads: holds(result, "download"),
    ...{ arguments: args, positional, result, shows, errors: entry.errors ?? [] },
  };
}

export function readActionTable(yaml: string): ActionTable {
  const { definitions, actions } = parse(yaml, { merge: true, maxAliasCount: -1 }) as Source;
  return Object.fromEntries(
    Object.entries(actions).map(([name, entry]) => [name, define(name, entry, definitions)]),
  );
}

export function tableSource(table: ActionTable): string {
  return `import type { ActionDefinition } from "../actions/definition.ts";
    import type { ActionName, StreamName } from "./actions.ts";

    export const actions: Record<ActionName | StreamName, ActionDefinition> = ${JSON.stringify(table)};`;
}
