import type { McpSessions } from "../../mcp/sessions.ts";
import type { ActionService } from "../actions/service.ts";
import type { Route } from "../route.ts";

export function mcpRoutes(service: ActionService): Route[] {
  // The SDK costs time and memory that a device with no such caller need not pay.
  let sessions: Promise<McpSessions> | undefined;
  const load = async (): Promise<McpSessions> =>
    new (await import("../../mcp/sessions.ts")).McpSessions(service);
  return (["POST", "GET", "DELETE"] as const).map((method) => ({
    method,
    path: "/mcp",
    needs: "owner",
    limitsItself: true,
    handle:
      ({ request }) =>
      async (response) =>
        (await (sessions ??= load())).answer(request, response),
  }));
}
