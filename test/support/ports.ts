import { once } from "node:events";
import { createServer } from "node:net";
import { listen } from "../../runtime/server/addresses.ts";

export async function freePort() {
  const probe = createServer();
  const port = await listen(probe, "127.0.0.1", 0);
  await once(probe.close(), "close");
  return port;
}
