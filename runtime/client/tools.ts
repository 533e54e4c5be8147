// The actions as tools for a model.
import type { Schema } from "../../schemas/actions/definition.ts";
import { actions } from "../../schemas/generated/action-table.ts";

export interface ToolFormats {
  anthropic: { name: string; description: string; input_schema: ToolSchema };
  /** For Chat Completions, which many other servers speak too. */
  openai: { type: "function"; function: FunctionTool };
  "openai-responses": { type: "function"; strict: false } & FunctionTool;
}

export type ToolSchema = Schema & { type: "object" };

interface FunctionTool {
  name: string;
  description: string;
  parameters: ToolSchema;
}

/** A model pays for each keyword on every turn, and the device checks the rest anyway. */
const TOLD = ["type", "enum", "default", "description", "required"];

export function toolSchema(schema: Schema, upload = "A path or an http(s) URL."): ToolSchema {
  const told = Object.entries(schema).filter(([keyword]) => TOLD.includes(keyword));
  const slim: Schema = Object.fromEntries(told);
  const { properties, items, anyOf, additionalProperties, format } = schema;
  const inner = (part: Schema): Schema => toolSchema(part, upload);
  if (format === "upload") slim.description = upload;
  if (additionalProperties) slim.additionalProperties = additionalProperties;
  if (items) slim.items = inner(items);
  if (anyOf) slim.anyOf = anyOf.map(inner);
  if (properties)
    slim.properties = Object.fromEntries(
      Object.entries(properties).map(([key, part]) => [key, inner(part)]),
    );
  return slim as ToolSchema;
}

const formats: { [F in keyof ToolFormats]: (tool: FunctionTool) => ToolFormats[F] } = {
  anthropic: ({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }),
  openai: (tool) => ({ type: "function", function: tool }),
  "openai-responses": (tool) => ({ type: "function", strict: false, ...tool }),
};

/** The core actions, or all that do not stream. Run a model's call with `device.call`. */
export function toolDefinitions<F extends keyof ToolFormats>(
  format: F,
  { all = false }: { all?: boolean } = {},
): ToolFormats[F][] {
  return Object.entries(actions)
    .filter(([, { core, stream }]) => (all || core) && !stream)
    .map(([name, { description, arguments: schema }]) =>
      formats[format]({ name, description, parameters: toolSchema(schema) }),
    );
}
