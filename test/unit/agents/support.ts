// A real device server whose actions are the test's own functions.
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connect } from "../../../runtime/client/index.ts";
import { Access } from "../../../runtime/server/access.ts";
import { agentRoutes } from "../../../runtime/server/actions/of-device.ts";
import { ActionService } from "../../../runtime/server/actions/service.ts";
import { listen } from "../../../runtime/server/addresses.ts";
import { createDeviceServer } from "../../../runtime/server/http.ts";
import { newSecret } from "../../../runtime/server/token.ts";
import { scratchFolder } from "../../support/project.ts";

export const untilAborted = (signal: AbortSignal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

export async function serveActions(handlers = {}, denied = []) {
  const calls: { name: string; args: object; signal: AbortSignal }[] = [];
  const perform = (name, args, call) => {
    calls.push({ name, args, signal: call.signal });
    return handlers[name]?.(args, call) ?? { text: `did ${name}` };
  };
  const runner = { run: async (...all) => perform(...all), stream: perform, close: async () => {} };
  const [token, folder] = [newSecret(), join(scratchFolder(), "transfers")];
  const [access, service] = [new Access(token), new ActionService(() => runner, folder, denied)];
  const server = createDeviceServer(access, agentRoutes(service), []);
  const url = `http://127.0.0.1:${await listen(server, "127.0.0.1", 0)}`;
  onTestFinished(() => server.close().closeAllConnections());
  const send = (
    method: string,
    path: string,
    body?,
    headers = { authorization: `Bearer ${token}` },
  ) =>
    fetch(`${url}/${path}`, {
      method,
      headers,
      body: body?.constructor === Object ? JSON.stringify(body) : body,
    });
  return {
    ...{ url, token, calls, folder, server, service, access, send },
    device: connect({ url, token }),
    env: { DROIDKILN_URL: url, DROIDKILN_TOKEN: token },
  };
}
