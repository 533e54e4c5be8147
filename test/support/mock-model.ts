import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../runtime/server/addresses.ts";

/** A model's server that plays `turns` in order. Each makes its answer from the request. */
export async function mockModel(turns: ((request) => object)[]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const turn = turns[requests.push({ path: request.url, headers: request.headers, body }) - 1];
    response.writeHead(turn ? 200 : 400, { "content-type": "application/json" });
    response.end(JSON.stringify(turn?.(body) ?? { error: "There are no more turns." }));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${await listen(server, "127.0.0.1", 0)}/v1`, requests };
}
