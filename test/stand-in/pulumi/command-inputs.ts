// The inputs of pulumi-command 1.2.1 that the stand-in implements. It refuses all others.
import { isObject, reveal, unknown, type Properties } from "./properties.ts";

export interface Connection {
  host: string;
  port?: number;
  user?: string;
  password?: string;
  privateKey?: string;
  privateKeyPassword?: string;
  agentSocketPath?: string;
  hostKey?: string;
  dialErrorLimit?: number;
  perDialTimeout?: number;
}

/** A command's inputs, with the outputs of its last run. */
export interface CommandState {
  create?: string;
  update?: string;
  delete?: string;
  stdin?: string;
  logging?: "stdout" | "stderr" | "stdoutAndStderr" | "none";
  environment?: Record<string, string>;
  addPreviousOutputInEnv?: boolean;
  dir?: string;
  connection?: Connection;
  stdout?: string;
  stderr?: string;
}

export type Failure = [property: string, reason: string];
type Rule = (value: unknown, path: string) => Failure[];

function rule(expected: string, holds: (value: unknown) => boolean): Rule {
  return (value, path) =>
    value === unknown || holds(value) ? [] : [[path, `expected ${expected}`]];
}

const text = rule("a string", (value) => typeof value === "string");
const integer = rule("an integer", Number.isInteger);
const notImplemented: Rule = (_, path) => [
  [path, "the stand-in command provider does not implement this input"],
];

function object(ruleFor: (key: string) => Rule | undefined, required: string[] = []): Rule {
  return (value, path) => {
    if (!isObject(value)) return rule("an object", isObject)(value, path);
    const pathOf = (key: string) => (path ? `${path}.${key}` : key);
    const given = Object.entries(value).filter(([, inner]) => inner !== null);
    return [
      ...given.flatMap(([key, inner]) => (ruleFor(key) ?? notImplemented)(inner, pathOf(key))),
      ...required
        .filter((key) => !given.some(([name]) => name === key))
        .map((key): Failure => [pathOf(key), "missing required field"]),
    ];
  };
}

function fields(rules: Record<string, Rule>, required?: string[]): Rule {
  return object((key) => rules[key], required);
}

const loggingModes: unknown[] = ["stdout", "stderr", "stdoutAndStderr", "none"];
const common = {
  create: text,
  update: text,
  delete: text,
  stdin: text,
  triggers: rule("an array", Array.isArray),
  logging: rule(loggingModes.join(" or "), (value) => loggingModes.includes(value)),
  environment: object(() => text),
  addPreviousOutputInEnv: rule("a boolean", (value) => typeof value === "boolean"),
};

const connection = fields(
  {
    host: text,
    port: integer,
    user: text,
    password: text,
    privateKey: text,
    privateKeyPassword: text,
    agentSocketPath: text,
    hostKey: text,
    dialErrorLimit: integer,
    perDialTimeout: integer,
  },
  ["host"],
);

const resources: Record<string, Rule> = {
  "command:local:Command": fields({ ...common, dir: text }),
  "command:remote:Command": fields({ ...common, connection }, ["connection"]),
};

export function checkInputs(type: string, inputs: Properties): Failure[] {
  const check = resources[type];
  if (!check) throw new Error(`the stand-in command provider does not implement ${type}`);
  return check(reveal(inputs), "");
}
