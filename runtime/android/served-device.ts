import {
  Adb,
  ADB_SERVER_DEFAULT_FEATURES,
  AdbBanner,
  type AdbFeature,
  type AdbSocket,
} from "@yume-chan/adb";
import { MIB } from "../../schemas/sizes.ts";
import { AdbClient, type Perform } from "./adb-client.ts";
import type { AdbServer } from "./adb-server.ts";

/** A phone or emulator behind an adb server. Each request has a connection of its own. */
export class ServedDevice extends AdbClient {
  readonly patience = 1;
  readonly isLocal: boolean;
  readonly #server: AdbServer;
  readonly #serial: string;
  readonly #sockets = new Set<AdbSocket>();
  #adb: Adb | undefined;

  constructor(server: AdbServer, serial: string) {
    super();
    this.#server = server;
    this.#serial = serial;
    this.isLocal = serial.startsWith("emulator-");
  }

  disconnect(): void {
    for (const socket of this.#sockets) void socket.close();
  }

  protected async connect(): Promise<Perform> {
    const adb = (this.#adb ??= this.#transport(await this.#server.features(this.#serial)));
    return (work) => work(adb);
  }

  /** The library's own transport keeps every socket that it ever opened. */
  #transport(features: AdbFeature[]): Adb {
    const unused = (): never => {
      throw new Error("Reverse tunnels are not used.");
    };
    return new Adb({
      serial: this.#serial,
      maxPayloadSize: MIB,
      banner: new AdbBanner(undefined, undefined, undefined, undefined, features),
      clientFeatures: ADB_SERVER_DEFAULT_FEATURES,
      disconnected: new Promise(() => undefined),
      connect: async (service) => {
        const socket = await this.#server.open(this.#serial, service);
        this.#sockets.add(socket);
        void socket.closed.then(() => this.#sockets.delete(socket));
        return socket;
      },
      close: () => this.disconnect(),
      addReverseTunnel: unused,
      removeReverseTunnel: unused,
      clearReverseTunnels: unused,
    });
  }
}
