// MCP's streamable HTTP. Sessions exist so that a cancellation finds its request.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { isInitializeRequest } from "@modelcontextprotocol/sdk/types.js";
import { actionLimits, FILES_PATH } from "../../schemas/actions/protocol.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { ActionService } from "../server/actions/service.ts";
import { badRequest } from "../server/errors.ts";
import { readFields } from "../server/route.ts";
import { createMcpServer } from "./server.ts";

const UPLOAD_HINT = `A base64 data: URL, or the \`file\` from \`PUT /${FILES_PATH}NAME\` on this server.`;

export class McpSessions {
  readonly #service: ActionService;
  /** The one used longest ago comes first. */
  readonly #sessions = new Map<string, StreamableHTTPServerTransport>();

  constructor(service: ActionService) {
    this.#service = service;
    service.onForget.push(() =>
      Promise.all([...this.#sessions.values()].map((one) => one.close())),
    );
  }

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const isPost = request.method === "POST";
    const body = isPost ? await readFields(request, actionLimits.argumentBytes) : undefined;
    const id = request.headers["mcp-session-id"];
    const transport = typeof id === "string" ? this.#resume(id) : await this.#begin(request, body);
    // No stream can be resumed here, so an answer whose connection has gone would reach nobody.
    response.once("close", () => {
      if (response.writableFinished || body?.id === undefined) return;
      const params = { requestId: body.id, reason: "The connection was closed." };
      transport.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params });
    });
    await transport.handleRequest(request, response, body);
  }

  #resume(id: string): StreamableHTTPServerTransport {
    const transport = this.#sessions.get(id);
    if (!transport)
      throw new DroidkilnError(
        "SESSION_NOT_FOUND",
        "That MCP session has ended.",
        "Initialize again.",
      );
    this.#sessions.delete(id);
    this.#sessions.set(id, transport);
    return transport;
  }

  async #begin(request: IncomingMessage, body: unknown): Promise<StreamableHTTPServerTransport> {
    if (!isInitializeRequest(body))
      throw badRequest(
        "An MCP session starts with `initialize`, and goes on with its Mcp-Session-Id.",
      );
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id) => {
        const [oldest] = this.#sessions.set(id, transport).values();
        if (this.#sessions.size > actionLimits.mcpSessions) await oldest?.close();
      },
    });
    transport.onclose = () => void this.#sessions.delete(transport.sessionId ?? "");
    await createMcpServer({
      caller: this.#service,
      denied: this.#service.denied,
      listsAll: new URLSearchParams(request.url?.split("?")[1]).get("tools") === "all",
      uploadHint: UPLOAD_HINT,
      onCancelled: (id) => transport.closeSSEStream(id),
    }).connect(transport);
    return transport;
  }
}
