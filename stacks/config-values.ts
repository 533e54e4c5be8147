// Pulumi gives every value as text, and a list or a map as JSON. Its own getters read "1,000" as 1,
// and quote a value that may hold a password.
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../schemas/errors.ts";

export const NAMESPACE = "droidkiln";

function invalid(key: string, expected: string, example: string): Error {
  const name = `${NAMESPACE}:${key}`;
  return new DroidkilnError(
    "CONFIG_INVALID",
    `The stack config ${name} must be ${expected}.`,
    `Run \`pulumi config set ${example.replace("KEY", name)}\`, or \`pulumi config rm ${name}\`.`,
  );
}

/** Exactly as it was given, as a password must be. */
export function configVerbatim(key: string): string | undefined {
  return new pulumi.Config(NAMESPACE).get(key);
}

function structureOf(text: string): object | undefined {
  try {
    return /^[[{]/.test(text) ? (JSON.parse(text) as object) : undefined;
  } catch {
    return undefined;
  }
}

/** An empty value is refused: it often comes from a variable that was not set. */
export function configText(key: string): string | undefined {
  const text = configVerbatim(key)?.trim();
  if (text === undefined || (text !== "" && !structureOf(text))) return text;
  throw invalid(key, text ? "one value, not a list or a map" : "given a value", "KEY VALUE");
}

export function configCount(key: string): number | undefined {
  const text = configText(key);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw invalid(key, "a whole number, in digits alone", "KEY 2");
}

export function configSwitch(key: string): boolean | undefined {
  const text = configText(key);
  if (text === undefined) return undefined;
  if (/^(true|yes|on)$/i.test(text)) return true;
  if (/^(false|no|off)$/i.test(text)) return false;
  throw invalid(key, "true or false", "KEY true");
}

/** A list, or one text that is cut at each `separator`. */
export function configItems(key: string, separator?: RegExp): unknown[] | undefined {
  const text = configVerbatim(key)?.trim();
  if (text === undefined) return undefined;
  if (!/^[[{]/.test(text)) return (separator ? text.split(separator) : [text]).filter(Boolean);
  const items = structureOf(text);
  if (Array.isArray(items)) return items as unknown[];
  throw invalid(key, "a list", "--path 'KEY[0]' VALUE");
}

export function configWords(key: string, separator?: RegExp): string[] | undefined {
  const items = configItems(key, separator);
  if (items === undefined || items.every((item) => typeof item === "string")) return items;
  throw invalid(key, "a list of texts", "--path 'KEY[0]' VALUE");
}

export function configMap(key: string): object | undefined {
  const text = configVerbatim(key)?.trim();
  if (text === undefined) return undefined;
  const map = structureOf(text);
  if (map && !Array.isArray(map)) return map;
  throw invalid(key, "a map", "--path KEY.NAME VALUE");
}
