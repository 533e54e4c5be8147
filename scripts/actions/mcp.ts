import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { chosenDevice, type DeviceChoice } from "../../runtime/client/choose.ts";
import { CurrentDevice } from "../../runtime/mcp/current-device.ts";
import { createMcpServer } from "../../runtime/mcp/server.ts";
import { parseDenied } from "../../runtime/server/actions/permissions.ts";
import { say } from "../cli/outcome.ts";
import { configFiles, configOf, type Agent } from "./mcp-config.ts";

export interface McpOptions extends DeviceChoice {
  tools?: "core" | "all";
  deny?: string[];
  config?: Agent;
}

export async function mcp(options: McpOptions): Promise<void> {
  const [choice, denied] = [chosenDevice(options), parseDenied(options.deny)];
  if (options.config) {
    say(`Add this to ${configFiles[options.config]}:`);
    return console.log(configOf(options.config, options));
  }
  const caller = new CurrentDevice(choice);
  // An agent that was given one device keeps to it.
  const isGiven = Object.values(choice).some(Boolean);
  const ownTools = isGiven ? [] : (await import("./mcp-devices.ts")).deviceTools(caller, denied);
  const server = createMcpServer({ caller, denied, ownTools, listsAll: options.tools === "all" });
  await server.connect(new StdioServerTransport());
  await new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    process.once("SIGINT", resolve).once("SIGTERM", resolve);
  });
  await server.close().finally(() => caller.close());
}
