// The shape of schemas/generated/action-table.ts. It imports nothing of Node.

/** The part of JSON Schema that actions use, with every `$ref` written out. */
export interface Schema {
  title?: string;
  description?: string;
  type?: string | string[];
  enum?: (string | number)[];
  anyOf?: Schema[];
  default?: unknown;
  format?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  minimum?: number;
  maximum?: number;
  [keyword: string]: unknown;
}

export interface ActionDefinition {
  /** Its name on the command line. */
  command: string;
  group: string;
  description: string;
  core: boolean;
  effect: "read" | "input" | "destructive";
  needs?: "shell" | "files" | "server";
  stream: boolean;
  /** Whether its arguments hold a file of the caller's. */
  uploads: boolean;
  /** Whether its result holds a file for the caller. */
  downloads: boolean;
  /** One object's schema. */
  arguments: Schema;
  positional: string[];
  result: Schema;
  shows?: string;
  errors: string[];
}

/** Arguments or a result, where the action is not known at compile time. */
export type Fields = Record<string, unknown>;

export type FileFormat = "upload" | "download" | "image";

export function isFields(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Compared by depth, since an object of another realm has another Object.prototype.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function holds(schema: Schema, format: FileFormat): boolean {
  const parts = [
    ...Object.values(schema.properties ?? {}),
    ...(schema.items ? [schema.items] : []),
  ];
  return schema.format === format || parts.some((part) => holds(part, format));
}

/** A copy of `value` in which each file of that format is replaced, one after the other. */
export async function replaceFiles<T>(
  schema: Schema,
  value: T,
  format: FileFormat,
  replace: (file: unknown) => unknown,
): Promise<T> {
  if (value === undefined || !holds(schema, format)) return value;
  if (schema.format === format) return (await replace(value)) as T;
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    for (const item of value as unknown[])
      items.push(await replaceFiles(schema.items ?? {}, item, format, replace));
    return items as T;
  }
  if (!isFields(value)) return value;
  const copy: Fields = { ...value };
  for (const [key, part] of Object.entries(schema.properties ?? {}))
    if (key in copy) copy[key] = await replaceFiles(part, copy[key], format, replace);
  return copy as T;
}
