// A result as a person or a model reads it.
import { isFields, type Fields, type Schema } from "../../schemas/actions/definition.ts";
import { requireAction } from "../../schemas/actions/lookup.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { Arguments, Result } from "../../schemas/generated/actions.ts";

export interface Presentation {
  text: string;
  /** In base64. */
  images: { data: string; mimeType: string }[];
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  return typeof value === "string" ? value : JSON.stringify(value);
}

function fieldText([key, value]: [string, unknown]): string {
  const text = textOf(value).trimEnd();
  return text.includes("\n") ? `${key}:\n${text}` : `${key}: ${text || "(none)"}`;
}

/** Every PNG starts with the same bytes. */
export const mimeTypeOf = (image: string): string =>
  image.startsWith("iVBORw0KGgo") ? "image/png" : "image/jpeg";

function imagesIn(schema: Schema, value: unknown): string[] {
  if (schema.format === "image" && typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap((item) => imagesIn(schema.items ?? {}, item));
  if (!isFields(value)) return [];
  return Object.entries(schema.properties ?? {}).flatMap(([key, part]) =>
    imagesIn(part, value[key]),
  );
}

export function present(name: string, args: Fields, result: Fields): Presentation {
  if (name === "batch") {
    const { results } = result as Result["batch"];
    const parts = (args as Arguments["batch"]).steps.map((step, index) => {
      const part = present(step.action, step.arguments ?? {}, results[index] ?? {});
      return { ...part, text: `${index + 1}. ${step.action}: ${part.text}` };
    });
    const text = parts.map((part) => part.text).join("\n");
    return { text, images: parts.flatMap((part) => part.images) };
  }
  const { shows, result: schema } = actions[requireAction(name)];
  // Beside the field that it shows, a result tells its files and what was asked for by name.
  const others = Object.entries(result).filter(([key, value]) => {
    const { format, items } = schema.properties?.[key] ?? {};
    const kind = format ?? items?.format;
    if (value === undefined || key === shows || kind === "image") return false;
    return shows === undefined || kind === "download" || args[key] === true;
  });
  const shown = shows === undefined ? [] : [textOf(result[shows] ?? "")];
  return {
    text: [...shown, ...others.map(fieldText)].join("\n"),
    images: imagesIn(schema, result).map((data) => ({ data, mimeType: mimeTypeOf(data) })),
  };
}
