import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onPackets } from "../stand-in/android/system/adb-protocol.ts";

/** Stands in an adb connection, notes what the host asks for, and can cut it. */
export async function tapAdb(port: number) {
  const sockets = new Set<Socket>();
  const wire = {
    port: 0,
    /** Each service opened and each request written. */
    requests: [] as string[],
    /** The connection is cut once the guest has been sent a request that matches. */
    cutAfter: undefined as RegExp | undefined,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => void (server.close(), wire.cut()),
  };
  const server = createServer({ noDelay: true }, (host) => {
    const guest = connect({ port, host: "127.0.0.1", noDelay: true });
    sockets.add(host);
    host.on("error", () => undefined).on("close", () => guest.end());
    guest.on("error", () => undefined).on("close", () => host.destroy());
    guest.on("data", (bytes) => host.write(bytes));
    onPackets(host, ({ command, data }, bytes) => {
      guest.write(bytes);
      const request = data.toString().split(/[\r\0]/)[0];
      if (command === "OPEN" || (command === "WRTE" && /^(GET|POST) /.test(request)))
        wire.requests.push(request);
      if (!wire.cutAfter?.test(request)) return;
      wire.cutAfter = undefined;
      guest.removeAllListeners("data").resume();
      host.removeAllListeners("close").destroy();
      // Long enough for the request to take effect.
      setTimeout(() => guest.end(), 1000);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  wire.port = (server.address() as { port: number }).port;
  return wire;
}
