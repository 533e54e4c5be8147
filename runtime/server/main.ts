// The device server's entry. It is bundled into one file, which needs only Node.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { codeOf, DroidkilnError, formatReport, messageOf, reportOf } from "../../schemas/errors.ts";
import { optionalDuration, parseDuration } from "../../schemas/sizes.ts";
import { parseDenied } from "./actions/permissions.ts";
import { parseAddress, parsePort, parseServerUrl } from "./addresses.ts";
import { fetchHealth, requestLink } from "./client.ts";
import { DEFAULT_ADDRESS, DEFAULT_PORT, localUrl } from "./protocol.ts";
import { readServerRecord, stateFiles } from "./state-files.ts";
import { readToken } from "./token.ts";

const USAGE = `Usage: node server.mjs COMMAND
  serve --image DIR --state DIR [--name NAME] [--persistent] [--listen ADDRESS] [--port N]
        [--boot-timeout DURATION] [--exit-on-failure] [--cold]
        [--deny shell|files]...
        [--x-display :N --x-authority FILE --vnc-socket PATH]
  health [--port N]
  sign-in --state DIR [--port N] [--view-only] [--origin URL]
  drain --timeout DURATION [--count N]
  relay [--count N]
`;

const [command = "", ...args] = process.argv.slice(2);
const [text, flag] = [{ type: "string" }, { type: "boolean", default: false }] as const;

function usage(message: string): Error {
  console.error(USAGE);
  return new DroidkilnError("USAGE", message, "The commands are listed above.");
}

function required(name: string, value: string | undefined): string {
  if (!value) throw usage(`${command} needs --${name}.`);
  return value;
}

const portOf = (port?: string): number => (port === undefined ? DEFAULT_PORT : parsePort(port));

async function serve(): Promise<number> {
  const { values } = parseArgs({
    args,
    options: {
      ...{ image: text, state: text, name: text, persistent: flag, listen: text, port: text },
      ...{ "boot-timeout": text, "exit-on-failure": flag, cold: flag },
      deny: { type: "string", multiple: true, default: [] },
      ...{ "x-display": text, "x-authority": text, "vnc-socket": text },
    },
  });
  const { "boot-timeout": bootTimeout, "x-display": display } = values;
  const options = {
    image: required("image", values.image),
    state: required("state", values.state),
    name: values.name,
    persistent: values.persistent,
    cold: values.cold,
    address: parseAddress(values.listen),
    port: portOf(values.port),
    bootTimeoutMs: optionalDuration(bootTimeout),
    exitOnFailure: values["exit-on-failure"],
    denied: parseDenied([...values.deny, process.env.DROIDKILN_DENY ?? ""]),
    screen: {
      xDisplay: display ? { name: display, authorityFile: values["x-authority"] } : undefined,
      vncSocket: values["vnc-socket"],
    },
  };
  // Loaded only here, so that a health check starts quickly.
  return (await import("./serve.ts")).serve(options);
}

async function health(): Promise<number> {
  const { port } = parseArgs({ args, options: { port: text } }).values;
  const url = localUrl(DEFAULT_ADDRESS, portOf(port));
  // Docker reserves status 2, so a server that does not answer is a plain "no".
  const { state, progress, error } = await fetchHealth({ url }).catch((cause: unknown) => ({
    state: "unreachable",
    progress: messageOf(cause),
    error: undefined,
  }));
  console.log([state, progress ?? error?.code].filter(Boolean).join(": "));
  return state === "ready" ? 0 : 1;
}

async function signIn(): Promise<number> {
  const options = { state: text, port: text, "view-only": flag, origin: text };
  const { values } = parseArgs({ args, options });
  const state = required("state", values.state);
  const token = await readToken(join(state, stateFiles.token));
  const recorded = values.port === undefined ? await readServerRecord(state) : undefined;
  const url = recorded?.url ?? localUrl(DEFAULT_ADDRESS, portOf(values.port));
  const base = parseServerUrl(values.origin ?? url);
  console.log(await requestLink({ url, token }, { viewOnly: values["view-only"], base }));
  return 0;
}

async function drain(): Promise<number> {
  const { timeout, count } = parseArgs({ args, options: { timeout: text, count: text } }).values;
  const { drainDevices } = await import("./fleet-commands.ts");
  return (await drainDevices(parseDuration(required("timeout", timeout)), count)) ? 0 : 1;
}

async function relay(): Promise<number> {
  const { count } = parseArgs({ args, options: { count: text } }).values;
  await (await import("./fleet-commands.ts")).relayToDevices(count);
  return 0;
}

try {
  const run = new Map(Object.entries({ serve, health, "sign-in": signIn, drain, relay })).get(
    command,
  );
  if (!run) throw usage(`There is no command "${command}".`);
  process.exit(await run());
} catch (error) {
  const misused = codeOf(error)?.startsWith("ERR_PARSE_ARGS");
  console.error(formatReport(reportOf(misused ? usage(messageOf(error)) : error)));
  if (process.env.DROIDKILN_DEBUG) console.error(error);
  process.exit(2);
}
