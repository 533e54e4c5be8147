import { namespaces } from "../system/settings.ts";
import { type Command, Exit } from "./call.ts";

/** How many words each verb takes after the namespace, at least and at most. */
const arity: Record<string, [number, number]> = {
  get: [1, 1],
  put: [2, 4],
  delete: [1, 1],
  list: [0, 0],
};

/** SettingsService's MyShellCommand. */
export const settings: Command = ({ args, print }, system) => {
  const refuse = (message: string) => new Exit(255, message);
  args.options([], ["--user"], (option) => refuse(`Invalid command: ${option}`));
  const verb = (args.next() ?? "").toLowerCase();
  const [least, most] = arity[verb] ?? [];
  if (least === undefined || most === undefined) throw refuse(`Invalid command: ${verb}`);
  if (args.rest[0] === "--user") args.rest.splice(0, 2);
  const namespace = args.next()?.toLowerCase();
  if (namespace === undefined) throw refuse("Bad arguments");
  if (!namespaces.includes(namespace)) throw refuse(`Invalid namespace '${namespace}'`);
  if (args.rest.length < least) throw refuse("Bad arguments");
  if (args.rest.length > most) throw refuse("Too many arguments");
  const [name = "", value, , last] = args.rest;
  if (last !== undefined && last !== "default") throw refuse("Argument expected to be 'default'");
  const old = system.settings.get(namespace, name);
  if (verb === "get") print(old ?? "null");
  if (verb === "put" || verb === "delete") system.settings.put(namespace, name, value);
  if (verb === "delete") print(`Deleted ${old === undefined ? 0 : 1} rows`);
  if (verb === "list") {
    print(
      ...Object.entries(system.settings.table(namespace))
        .map((pair) => pair.join("="))
        .sort(),
    );
  }
};
