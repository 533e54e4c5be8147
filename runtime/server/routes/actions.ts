import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import type { Fields } from "../../../schemas/actions/definition.ts";
import { requireAction } from "../../../schemas/actions/lookup.ts";
import {
  actionLimits,
  ACTIONS_PATH,
  decodeFileName,
  FILES_PATH,
  sessionActions,
  STREAM_TYPE,
} from "../../../schemas/actions/protocol.ts";
import { DroidkilnError, reportOf } from "../../../schemas/errors.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import type { ActionName, StreamName } from "../../../schemas/generated/actions.ts";
import openApi from "../../../schemas/openapi.json" with { type: "json" };
import type { ActionService } from "../actions/service.ts";
import { badRequest, httpStatusOf } from "../errors.ts";
import { send } from "../http.ts";
import { json, readFields, type Reply, type Route, type RouteCall, type Writer } from "../route.ts";

/** Node's fetch gives up after 5 minutes of silence, and many proxies after one. */
const STREAM_SIGN_MS = 30_000;
const ANSWER_SIGN_MS = 240_000;

/** One JSON object a line. An error is the last line, since the status has long been sent. */
function streamed(results: AsyncIterable<Fields>, signal: AbortSignal): Writer {
  return async (response) => {
    response.writeHead(200, { "content-type": STREAM_TYPE }).flushHeaders();
    const signs = setInterval(() => response.write("\n"), STREAM_SIGN_MS);
    try {
      for await (const result of results)
        if (!response.write(`${JSON.stringify(result)}\n`))
          await once(response, "drain", { signal });
    } catch (error) {
      response.write(`${JSON.stringify({ error: reportOf(error) })}\n`);
      if (!signal.aborted) throw error;
    } finally {
      clearInterval(signs);
      response.end();
    }
  };
}

/** Proxies and libraries repeat a request that got 503, so only an action that never began gets it. */
function failed(cause: unknown): Reply {
  const error = reportOf(cause);
  const status = httpStatusOf(error.code);
  return json({ error }, status === 503 && error.code !== "DEVICE_NOT_READY" ? 422 : status);
}

async function act(service: ActionService, call: RouteCall): Promise<Reply | Writer> {
  const { request, role, parameter, signal } = call;
  const name = requireAction(parameter);
  if (role !== "owner" && !sessionActions.includes(name as ActionName)) {
    const hint = `A browser's session may only use ${sessionActions.join(", ")}.`;
    throw new DroidkilnError("FORBIDDEN", `${name} needs the device's token.`, hint);
  }
  const args = await readFields(request, actionLimits.argumentBytes);
  const query = request.url?.split("?")[1];
  if (query && query !== "check") throw badRequest("Arguments go in the body, as JSON.");
  service.check(name, args);
  if (query) return json({});
  if (actions[name].stream)
    return streamed(service.stream(name as StreamName, args, signal), signal);
  return async (response) => {
    // Only on request: Python's http.client takes an interim answer for the final one.
    const wantsSigns = request.headers.prefer === "processing";
    const signs = setInterval(() => wantsSigns && response.writeProcessing(), ANSWER_SIGN_MS);
    try {
      send(response, json(await service.call(name as ActionName, args, signal)));
    } catch (error) {
      send(response, failed(error));
      throw error;
    } finally {
      clearInterval(signs);
    }
  };
}

async function upload(service: ActionService, call: RouteCall): Promise<Reply> {
  const { request, parameter, signal } = call;
  const chunks = request.iterator({ destroyOnReturn: false });
  const size = Number(request.headers["content-length"] ?? 0);
  return json({ file: await service.upload(decodeFileName(parameter), chunks, size, signal) });
}

function download(service: ActionService, { request, parameter }: RouteCall): Writer {
  if (request.method === "HEAD") throw badRequest("A file is sent once, so it has no HEAD.");
  return async (response) => {
    const file = await service.files.download(FILES_PATH + parameter);
    try {
      const { size } = await file.stat();
      response.writeHead(200, {
        "content-type": "application/octet-stream",
        "content-length": size,
      });
      const signal = AbortSignal.timeout(actionLimits.transferMs);
      await pipeline(file.createReadStream(), response, { signal });
    } finally {
      await file.close();
    }
  };
}

export function actionRoutes(service: ActionService): Route[] {
  const files = { path: `/${FILES_PATH}*`, limitsItself: true };
  return [
    {
      ...{ method: "POST", path: `/${ACTIONS_PATH}*`, needs: "operator", limitsItself: true },
      handle: (call) => act(service, call),
    },
    {
      ...{ ...files, method: "PUT", needs: "operator", bodyMs: actionLimits.transferMs },
      handle: (call) => upload(service, call),
    },
    { ...files, method: "GET", needs: "owner", handle: (call) => download(service, call) },
    { method: "GET", path: "/api/openapi.json", needs: "viewer", handle: () => json(openApi) },
  ];
}
