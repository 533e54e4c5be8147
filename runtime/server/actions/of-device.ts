import { join } from "node:path";
import type { Permission } from "../../actions/contract.ts";
import { createRunner } from "../../actions/runner.ts";
import type { Device } from "../device.ts";
import type { Route } from "../route.ts";
import { actionRoutes } from "../routes/actions.ts";
import { greetingRoutes } from "../routes/greeting.ts";
import { mcpRoutes } from "../routes/mcp.ts";
import { stateFiles } from "../state-files.ts";
import { ActionService } from "./service.ts";

export function actionsOf(device: Device, state: string, denied: Permission[]): ActionService {
  const runner = createRunner({ guest: () => device.readyGuest, denied });
  return new ActionService(runner, join(state, stateFiles.transfers), denied);
}

export function agentRoutes(service: ActionService): Route[] {
  return [...actionRoutes(service), ...mcpRoutes(service), ...greetingRoutes()];
}
