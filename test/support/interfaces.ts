// Each way to call an action, behind one shape, so that one suite can run through all of them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { present, type Device } from "../../runtime/client/index.ts";
import { kebabCase } from "../../schemas/actions/definition.ts";
import { parseReport } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { droidkiln, scratchFolder, type RunOptions } from "./project.ts";

/** Uploads are paths. Failures are thrown, with their code. */
export type Act = (name: string, args?: object) => Promise<{ text: string; bytes?: Buffer }>;

export function throughClient(device: Device): Act {
  return async (name, args = {}) => {
    const result = await device.call(name, args);
    if (name === "pull") return { text: "", bytes: Buffer.from(await result.file.bytes()) };
    const { text, images } = present(name, args, result);
    return { text, bytes: images[0] && Buffer.from(images[0].data, "base64") };
  };
}

/** As a person would write them. */
export function commandWords(name: string, args: object) {
  const { command, positional } = actions[name];
  const word = (value) => {
    if (typeof value !== "object") return String(value);
    return "x" in value ? `${value.x},${value.y}` : JSON.stringify(value);
  };
  const words = (value) =>
    Array.isArray(value) && typeof value[0] === "string" ? value : [word(value)];
  const flags = Object.entries(args).flatMap(([key, value]) => {
    if (positional.includes(key)) return [];
    if (typeof value === "boolean") return `--${value ? "" : "no-"}${kebabCase(key)}`;
    return words(value).map((each) => `--${kebabCase(key)}=${each}`);
  });
  return [
    command,
    ...flags,
    "--",
    ...positional.flatMap((key) => (key in args ? words(args[key]) : [])),
  ];
}

export function throughCommands(address: string[], options?: RunOptions): Act {
  return async (name, args = {}) => {
    const [command, ...words] = commandWords(name, args);
    const file = ["pull", "screenshot"].includes(name) && join(scratchFolder(), "saved");
    const output = file ? ["-o", file] : [];
    const { status, stdout, stderr } = await droidkiln(
      [command, ...address, ...output, ...words],
      options,
    );
    if (status !== 0) throw parseReport(stderr) ?? new Error(stderr);
    return { text: stdout, bytes: file ? readFileSync(file) : undefined };
  };
}

async function connected(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

export function mcpOnStdio(flags: string[], env = {}) {
  const args = [packagePath("dist/droidkiln.js"), "mcp", ...flags];
  const environment = { ...process.env, TMPDIR: scratchFolder(), ...env };
  return connected(new StdioClientTransport({ command: process.execPath, args, env: environment }));
}

export function mcpOverHttp(url: string, token: string, query = "") {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connected(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp${query}`), { requestInit }),
  );
}

/** With `server`, files travel as they must for a remote agent. */
export function throughMcp(client: Client, server?: { url: string; token: string }): Act {
  const inline = (path) => `data:;base64,${readFileSync(path, "base64")}`;
  return async (name, args = {}) => {
    if (server && args.file) args = { ...args, file: inline(args.file) };
    if (server && args.apks) args = { ...args, apks: args.apks.map(inline) };
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, {
      timeout: 600_000,
    });
    const [{ text }, picture] = content;
    if (isError) throw parseReport(text) ?? new Error(text);
    if (name !== "pull") return { text, bytes: picture && Buffer.from(picture.data, "base64") };
    const [, file] = /^file: (.*)$/m.exec(text);
    if (!server) return { text, bytes: readFileSync(file) };
    const headers = { authorization: `Bearer ${server.token}` };
    const response = await fetch(`${server.url}/${file}`, { headers });
    return { text, bytes: Buffer.from(await response.arrayBuffer()) };
  };
}
