import { resolve } from "node:path";
import { parseServerUrl } from "../../runtime/server/addresses.ts";
import { packagePath } from "../../schemas/package-root.ts";
import type { McpOptions } from "./mcp.ts";

export type Agent = "claude" | "codex" | "cursor";

const TOKEN = "DROIDKILN_TOKEN";
/** Agents pass on few variables, or none. */
const PASSED_ON = [
  "DROIDKILN_HOME",
  "ADB_SERVER_SOCKET",
  "ANDROID_ADB_SERVER_ADDRESS",
  "ANDROID_ADB_SERVER_PORT",
  "DOCKER_HOST",
];
/** Codex's own limit of a minute is shorter than a wait may be. */
const CODEX_TOOL_SECONDS = 900;

export const configFiles: Record<Agent, string> = {
  claude: ".mcp.json in your project",
  codex: "~/.codex/config.toml",
  cursor: ".cursor/mcp.json in your project, or in your home folder",
};

/** With whole paths: an editor has its own PATH, and on Windows `droidkiln` is a batch file. */
function onStdio({ device, serial, url, tokenFile, tools, deny }: McpOptions): object {
  const flags = {
    device,
    serial,
    url,
    "token-file": tokenFile && resolve(tokenFile),
    tools,
    deny: deny?.join(),
  };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  const env = Object.entries(process.env).filter(
    ([name, value]) => value && PASSED_ON.includes(name),
  );
  return {
    command: process.execPath,
    args: [packagePath("dist/droidkiln.js"), "mcp", ...words],
    ...(env.length > 0 && { env: Object.fromEntries(env) }),
  };
}

/** The token stays in the agent's environment, out of a file that may be committed. */
function overHttp(agent: Agent, server: string, tools?: string): object {
  const url = `${parseServerUrl(server)}/mcp${tools === "all" ? "?tools=all" : ""}`;
  return {
    claude: { type: "http", url, headers: { Authorization: `Bearer \${${TOKEN}}` } },
    codex: { url, bearer_token_env_var: TOKEN },
    cursor: { url, headers: { Authorization: `Bearer \${env:${TOKEN}}` } },
  }[agent];
}

/** JSON's strings, numbers and lists are TOML's too. */
function tomlLines(table: object, prefix = ""): string[] {
  return Object.entries(table).flatMap(([key, value]: [string, unknown]) =>
    value instanceof Object && !Array.isArray(value)
      ? tomlLines(value, `${prefix}${key}.`)
      : `${prefix}${key} = ${JSON.stringify(value)}`,
  );
}

export function configOf(agent: Agent, options: McpOptions): string {
  const { url, tokenFile, deny, tools } = options;
  const type = agent !== "codex" && { type: "stdio" };
  const server =
    url && !tokenFile && !deny ? overHttp(agent, url, tools) : { ...type, ...onStdio(options) };
  if (agent !== "codex") return JSON.stringify({ mcpServers: { droidkiln: server } }, null, 2);
  const lines = tomlLines({ ...server, tool_timeout_sec: CODEX_TOOL_SECONDS });
  return ["[mcp_servers.droidkiln]", ...lines].join("\n");
}
