import type { ErrorObject } from "ajv";
import { checkerOf } from "../action-checker.ts";
import { DroidkilnError } from "../errors.ts";
import { actions } from "../generated/action-table.ts";
import type { ActionName, Arguments, StreamName } from "../generated/actions.ts";
import { suggest } from "../nearest.ts";
import { isFields, type Fields, type Schema } from "./definition.ts";
import { requireAction } from "./lookup.ts";

type Step = Arguments["batch"]["steps"][number];

/** Never quotes the value, which may be a password. */
function problemOf({ keyword, instancePath, params, message, parentSchema }: ErrorObject): string {
  const schema = parentSchema as Schema;
  const place = instancePath.slice(1, 200).replaceAll("/", ".");
  const inside = (key: unknown): string =>
    `\`${place && `${place}.`}${String(key).slice(0, 100)}\``;
  const subject = place ? `\`${place}\`` : "the arguments";
  if (keyword === "required") return `${inside(params.missingProperty)} is missing.`;
  if (keyword === "additionalProperties") {
    const key = String(params.additionalProperty);
    return `there is no ${inside(key)}.${suggest(key, Object.keys(schema.properties ?? {}))}`;
  }
  if (keyword === "enum") return `${subject} must be one of: ${schema.enum?.join(", ") ?? ""}.`;
  const rule = {
    type: `must be of type ${[schema.type].flat().join(" or ")}`,
    anyOf: "has none of the forms that it may take",
    pattern: "is not well formed",
  }[keyword];
  const meaning = rule && schema.description ? ` (${schema.description.replace(/\.$/, "")})` : "";
  return `${subject} ${rule ?? message ?? "is not valid"}${meaning}.`;
}

function refusal(name: ActionName | StreamName, context: string, problem: string): Error {
  const { properties = {}, required = [] } = actions[name].arguments;
  const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
  const hint = `${name} takes ${names.join(", ") || "no arguments"}.`;
  return new DroidkilnError("BAD_ARGUMENTS", `${context}${name}: ${problem}`, hint);
}

function checked(name: ActionName | StreamName, value: unknown, context: string): Fields {
  // Ajv fills the defaults in where it finds them missing, which must not be the caller's object.
  const args = isFields(value) ? { ...value } : value;
  const validate = checkerOf(name);
  const problem = validate(args) ? undefined : validate.errors?.at(-1);
  if (problem) throw refusal(name, context, problemOf(problem));
  return args as Fields;
}

/** All steps are checked before the first runs. A step's file would be a path on the device's host. */
function checkStep(step: Step, index: number): Step {
  const [name, context] = [requireAction(step.action), `batch, step ${index + 1}, `];
  const { uploads, downloads, stream } = actions[name];
  if (!uploads && !downloads && !stream && name !== "batch")
    return { action: name, arguments: checked(name, step.arguments ?? {}, context) };
  const message = `${context}${name}: a step may not carry a file, stream, or be a batch.`;
  throw new DroidkilnError("BAD_ARGUMENTS", message, `Call ${name} by itself.`);
}

/** Returns the arguments with their defaults, those of a batch's steps too. */
export function validateArguments<N extends ActionName | StreamName>(
  name: N,
  value: unknown = {},
): Arguments[N] {
  const args = checked(name, value, "");
  if (name === "batch") args.steps = (args.steps as Step[]).map(checkStep);
  return args as Arguments[N];
}
