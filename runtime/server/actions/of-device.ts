import { join } from "node:path";
import type { ActionRunner, Permission } from "../../actions/contract.ts";
import { stateHandlers } from "../../actions/handlers/state.ts";
import { createRunner } from "../../actions/runner.ts";
import type { Device } from "../device.ts";
import type { Route } from "../route.ts";
import { actionRoutes } from "../routes/actions.ts";
import { greetingRoutes } from "../routes/greeting.ts";
import { mcpRoutes } from "../routes/mcp.ts";
import { stateFiles } from "../state-files.ts";
import { ActionService } from "./service.ts";

export function actionsOf(device: Device, state: string, denied: Permission[]): ActionService {
  const makeRunner = (): ActionRunner =>
    createRunner({
      guest: () => device.readyGuest,
      controller: () => device.controller,
      state: stateHandlers(device),
    });
  return new ActionService(makeRunner, join(state, stateFiles.transfers), denied);
}

export function agentRoutes(service: ActionService): Route[] {
  return [...actionRoutes(service), ...mcpRoutes(service), ...greetingRoutes()];
}
