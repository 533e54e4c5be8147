// The words that an action's command takes. Parsing and help are both made from this.
import {
  holds,
  kebabCase,
  type ActionDefinition,
  type Schema,
} from "../../schemas/actions/definition.ts";

export interface CommandOption {
  /** Without its dashes. */
  name: string;
  short?: string;
  /** What help calls its value. A switch has none. */
  value?: string;
  repeats?: boolean;
  description: string;
  /** The argument that it sets, if it is not one of the command's own. */
  argument?: string;
}

export const deviceOptions: CommandOption[] = [
  {
    name: "device",
    short: "d",
    value: "name",
    description: "one in `devices` (default: DROIDKILN_DEVICE, or the only device)",
  },
  {
    name: "serial",
    short: "s",
    value: "serial",
    description: "any device that adb sees (default: ANDROID_SERIAL)",
  },
  { name: "url", value: "url", description: "any device's server (default: DROIDKILN_URL)" },
  {
    name: "token-file",
    value: "file",
    description: "its token (default: DROIDKILN_TOKEN_FILE or DROIDKILN_TOKEN)",
  },
];

const commonOptions: CommandOption[] = [
  { name: "deadline", value: "duration", description: "give up after this long, as in 30s" },
  { name: "json", description: "print the result as JSON" },
];

const outputOptions: CommandOption[] = [
  {
    name: "output",
    short: "o",
    value: "path",
    description: "a file or folder to save to, or - for stdout (default: here)",
  },
  { name: "force", description: "replace a file that exists" },
];

const dumpOption: CommandOption = {
  name: "from",
  value: "file",
  description: "read a saved `uiautomator dump` or Appium source, with no device",
};

export const isPoint = (schema: Schema): boolean => schema.title === "Point";
export const isMap = (schema: Schema): boolean => typeof schema.additionalProperties === "object";
/** A list of plain values is given as several words. Any other is JSON. */
export const isWordList = ({ items }: Schema): boolean =>
  items !== undefined && items.type !== "object";

export function describe(schema: Schema): string {
  const choices = schema.enum && `One of: ${schema.enum.join(", ")}.`;
  const hasDefault = schema.default !== undefined && schema.type !== "boolean";
  const fallback = hasDefault && `Default: ${JSON.stringify(schema.default)}.`;
  return [schema.description, choices, fallback].filter(Boolean).join(" ");
}

function valueName(schema: Schema): string {
  if (isPoint(schema)) return "X,Y";
  if (isMap(schema)) return "KEY=VALUE";
  if (isWordList(schema) || schema.type === "string") return "value";
  return schema.type === "integer" || schema.type === "number" ? "n" : "json";
}

function optionOf(argument: string, schema: Schema): CommandOption {
  const [name, description] = [kebabCase(argument), describe(schema)];
  if (schema.type !== "boolean") {
    const repeats = isMap(schema) || isWordList(schema);
    return { argument, name, description, value: valueName(schema), repeats };
  }
  if (schema.default !== true) return { argument, name, description };
  return { argument, name: `no-${name}`, description: `Leave this out: ${description}` };
}

export function optionsOf(action: ActionDefinition): CommandOption[] {
  const own = Object.entries(action.arguments.properties ?? {})
    .filter(([argument]) => !action.positional.includes(argument))
    .map(([argument, schema]) => optionOf(argument, schema));
  const savesFiles = action.downloads || holds(action.result, "image");
  return [
    ...own,
    ...(action.command === "observe" ? [dumpOption] : []),
    ...(savesFiles ? outputOptions : []),
    ...deviceOptions,
    ...commonOptions,
  ];
}

export function flagsOf({ name, short, value }: CommandOption): string {
  return `${short ? `-${short}, ` : ""}--${name}${value ? ` <${value}>` : ""}`;
}

/** As in `<file>`, `[target]` and `<apks...>`. */
export function positionalsOf(action: ActionDefinition): [word: string, schema: Schema][] {
  const { properties = {}, required = [] } = action.arguments;
  return action.positional.map((argument) => {
    const schema = properties[argument] ?? {};
    const word = kebabCase(argument) + (isWordList(schema) ? "..." : "");
    return [required.includes(argument) ? `<${word}>` : `[${word}]`, schema];
  });
}
