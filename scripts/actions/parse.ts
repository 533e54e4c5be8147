import { parseArgs } from "node:util";
import type { ActionDefinition, Fields, Schema } from "../../schemas/actions/definition.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import { isMap, isPoint, isWordList, optionsOf, type CommandOption } from "./options.ts";

/** The options that are not the action's arguments. */
export interface CommandOptions {
  device?: string;
  serial?: string;
  url?: string;
  "token-file"?: string;
  deadline?: string;
  json?: boolean;
  output?: string;
  force?: boolean;
  from?: string;
}

const NUMBER = /^-?\d+(\.\d+)?$/;

function parseJson(word: string): unknown {
  try {
    return JSON.parse(word.trim());
  } catch (error) {
    throw new Error(`That is not JSON: ${messageOf(error)}`);
  }
}

/** A word that fits no other type stays text, so that validation names what is wrong with it. */
function valueOf(schema: Schema, word: string): unknown {
  const forms = schema.anyOf ?? [schema];
  const types = forms.flatMap((form) => form.type ?? []);
  const [, x, y] = /^(\d+),(\d+)$/.exec(word) ?? [];
  if (x && forms.some(isPoint)) return { x: Number(x), y: Number(y) };
  if (types.includes("boolean") && /^(true|false)$/.test(word)) return word === "true";
  // Where text is allowed too, 007 and a number too long to hold are text.
  const isNumber = types.includes("string") ? String(Number(word)) === word : true;
  if (isNumber && NUMBER.test(word) && types.some((type) => /integer|number/.test(type)))
    return Number(word);
  if (isPoint(schema) && !word.startsWith("{")) throw new Error(`"${word}" is not a point, X,Y.`);
  return schema.type === "object" || schema.type === "array" ? parseJson(word) : word;
}

function argumentOf(schema: Schema, words: string[]): unknown {
  if (isWordList(schema)) return words.map((word) => valueOf(schema.items ?? {}, word));
  if (!isMap(schema)) return valueOf(schema, words.at(-1) ?? "");
  const pairs = words.flatMap((word): [string, unknown][] => {
    if (word.startsWith("{")) return Object.entries(parseJson(word) as Fields);
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined) throw new Error(`"${word}" is not KEY=VALUE.`);
    return [[key, valueOf(schema.additionalProperties as Schema, value)]];
  });
  return Object.fromEntries(pairs);
}

function split(known: CommandOption[], words: string[]): { values: Fields; positionals: string[] } {
  const entries = known.map(({ name, short, value, repeats }) => {
    const type = value ? "string" : "boolean";
    return [name, { type, multiple: repeats ?? false, ...(short && { short }) }] as const;
  });
  try {
    return parseArgs({ args: words, options: Object.fromEntries(entries), allowPositionals: true });
  } catch (error) {
    const [, unknown] = /^Unknown option '(.*?)'/.exec(messageOf(error)) ?? [];
    if (unknown === undefined) throw error;
    const nearest = suggest(
      unknown,
      known.map(({ name }) => `--${name}`),
    );
    throw new Error(
      `There is no option ${unknown}.${nearest} Put -- before text that starts with a dash.`,
    );
  }
}

export function parseCommand(
  action: ActionDefinition,
  words: string[],
): { args: Fields; options: CommandOptions } {
  const { properties = {}, required = [] } = action.arguments;
  const [args, options, known]: [Fields, Fields, CommandOption[]] = [{}, {}, optionsOf(action)];
  try {
    const { values, positionals } = split(known, words);
    for (const { name, argument, value } of known) {
      const given = values[name] as string | string[] | undefined;
      if (given === undefined) continue;
      if (!argument) options[name] = given;
      else if (value) args[argument] = argumentOf(properties[argument] ?? {}, [given].flat());
      else args[argument] = !name.startsWith("no-");
    }
    for (const argument of action.positional) {
      const schema = properties[argument] ?? {};
      const taken = positionals.splice(0, isWordList(schema) ? Infinity : 1);
      if (taken.length > 0) args[argument] = argumentOf(schema, taken);
    }
    if (positionals.length > 0)
      throw new Error(
        `${action.command} got more words than it takes. Quote text that has spaces.`,
      );
    const missing = required.find((argument) => !(argument in args));
    if (missing) throw new Error(`${action.command} needs its ${missing}.`);
    return { args, options };
  } catch (error) {
    throw new DroidkilnError(
      "USAGE",
      messageOf(error),
      `See \`droidkiln ${action.command} --help\`.`,
    );
  }
}
