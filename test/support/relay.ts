import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** Passes TCP connections on, and can hold them up or cut them. */
export async function startRelay(address: string, to: { host: string; port: number }) {
  const sockets = new Set<Socket>();
  let gate = Promise.resolve();
  let arrivals = 0;
  const server = createServer({ pauseOnConnect: true }, async (near) => {
    arrivals++;
    sockets.add(near.on("error", () => undefined));
    await gate;
    const far = connect(to).on("error", () => undefined);
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      one.setNoDelay(true).pipe(other);
      one.on("close", () => (sockets.delete(one), other.destroySoon()));
    }
  });
  await once(server.listen(0, address), "listening");
  const cut = () => sockets.forEach((socket) => socket.resetAndDestroy());
  return {
    port: (server.address() as AddressInfo).port,
    arrivals: () => arrivals,
    /** New connections wait until the result is called. */
    hold() {
      let release = () => {};
      gate = new Promise((resolve) => (release = resolve));
      return release;
    },
    cut,
    close: () => (server.close(), cut()),
  };
}
