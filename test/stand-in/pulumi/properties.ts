// Pulumi's property values as they cross gRPC: sdk/go/common/resource/plugin/rpc.go.
import { isDeepStrictEqual } from "node:util";

export type Properties = Record<string, unknown>;

export const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const signatureKey = "4dabf18193072939515e22adb298388d";
const secretSignature = "1b47061264138c4ac30d75fd1eb44270";

export function isObject(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isSecret(value: unknown): value is { value: unknown } {
  return isObject(value) && value[signatureKey] === secretSignature;
}

export function reveal(value: unknown): unknown {
  if (isSecret(value)) return reveal(value.value);
  if (Array.isArray(value)) return value.map(reveal);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, reveal(inner)]));
}

export function containsUnknown(value: unknown): boolean {
  return JSON.stringify(value).includes(unknown);
}

export type Change = [path: string, kind: "ADD" | "DELETE" | "UPDATE"];

function childPath(path: string, key: string, inArray: boolean): string {
  if (inArray) return `${path}[${key}]`;
  if (!/^\w+$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** Compares arrays by position, and a secret as a whole. */
export function changes(before: unknown, after: unknown, path = ""): Change[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (before === undefined) return [[path, "ADD"]];
  if (after === undefined) return [[path, "DELETE"]];
  const arrays = Array.isArray(before) && Array.isArray(after);
  const objects = [before, after].every((value) => isObject(value) && !isSecret(value));
  if (!arrays && !objects) return [[path, "UPDATE"]];
  const [olds, news] = [before as Properties, after as Properties];
  return Object.keys({ ...olds, ...news }).flatMap((key) =>
    changes(olds[key], news[key], childPath(path, key, arrays)),
  );
}
