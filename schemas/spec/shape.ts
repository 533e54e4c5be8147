import type { ErrorObject } from "ajv";
import type { Spec } from "../generated/spec.ts";
import { suggest } from "../nearest.ts";
import { validatorOf } from "../validator.ts";
import { nodeAt, plainValue, type Located } from "./located.ts";
import { formatPath, type Path, type Problem } from "./problems.ts";

const typeNames: Record<string, string> = {
  string: "text",
  object: "a map",
  array: "a list",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
};

function show(value: unknown): string {
  if (value === null) return "empty";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return JSON.stringify(value).slice(0, 80);
}

function pathOf({ instancePath }: ErrorObject): Path {
  return instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** In spec.schema.json, a `$comment` says in words what the value must be. */
function describe(error: ErrorObject, root: Located): Problem {
  const path = pathOf(error);
  const name = formatPath(path);
  const schema = error.parentSchema as { $comment?: string; properties?: object };
  const params = error.params as {
    additionalProperty: string;
    missingProperty: string;
    allowedValues: string[];
    type: string | string[];
  };
  const atValue = (message: string): Problem => ({ ...nodeAt(root, path).place, message });
  const atKey = (key: string, message: string): Problem => {
    const { keyPlace, place } = nodeAt(root, [...path, key]);
    return { ...(keyPlace ?? place), message };
  };
  if (error.propertyName !== undefined) {
    return atKey(
      error.propertyName,
      `${show(error.propertyName)} in ${name} must be ${schema.$comment ?? "a name"}.`,
    );
  }
  switch (error.keyword) {
    case "additionalProperties": {
      const key = params.additionalProperty;
      const valid = Object.keys(schema.properties ?? {}).filter((known) => known !== "$schema");
      return atKey(key, `Unknown key ${show(key)} in ${name}.${suggest(key, valid)}`);
    }
    case "required":
      return atValue(`"${params.missingProperty}" is missing from ${name}.`);
    case "enum":
      return atValue(
        `${name} cannot be ${show(error.data)}.${suggest(String(error.data), params.allowedValues)}`,
      );
    case "const":
      return atValue(
        `${name} is ${show(error.data)}, and this droidkiln knows only ${show(error.schema)}.`,
      );
    case "pattern":
    case "type": {
      const wanted =
        schema.$comment ??
        [params.type]
          .flat()
          .map((type) => typeNames[type])
          .join(" or ");
      return atValue(`${name} must be ${wanted}, but it is ${show(error.data)}.`);
    }
    default:
      return atValue(`${name} ${(error.message ?? "is not valid").replace("NOT", "not")}.`);
  }
}

/** `cores: "2"` means 2, `name: 15` means "15", and `network: false` is how YAML 1.1 tools write `off`. */
function evidentMeaning(error: ErrorObject): Located["value"] | undefined {
  const { data, keyword, schema, instancePath } = error;
  if (keyword !== "type") return undefined;
  if (schema === "integer" && typeof data === "string" && /^\s*\d+(\.0+)?\s*$/.test(data))
    return Number(data);
  if (schema === "boolean" && typeof data === "string" && /^(true|false|yes|no)$/i.test(data))
    return /^[ty]/i.test(data);
  if (instancePath === "/network" && typeof data === "boolean") return data ? "on" : "off";
  if (schema === "string" && (typeof data === "number" || typeof data === "boolean"))
    return String(data);
  return undefined;
}

/** Checks a spec against its schema. The result lacks what is misshapen, so that the rest can be checked further. */
export function checkShape(root: Located): { spec: Spec; problems: Problem[] } {
  const validate = validatorOf("spec");
  const errorsIn = (value: unknown): ErrorObject[] =>
    validate(value)
      ? []
      : (validate.errors ?? []).filter(({ keyword }) => !["if", "propertyNames"].includes(keyword));
  for (const error of errorsIn(plainValue(root))) {
    const meaning = evidentMeaning(error);
    if (meaning !== undefined) nodeAt(root, pathOf(error)).value = meaning;
  }
  const spec = plainValue(root) as Record<string, unknown>;
  const errors = errorsIn(spec);
  const problems = errors.map((error) => describe(error, root));
  for (const [key, index] of errors.map(pathOf)) {
    if (key === undefined) continue;
    const list = spec[key];
    // A hole keeps the indexes of the other entries, which their problems name.
    if (Array.isArray(list) && index !== undefined) Reflect.deleteProperty(list, index);
    else Reflect.deleteProperty(spec, key);
  }
  return { spec, problems };
}
