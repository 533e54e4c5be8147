import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { isAuthorized } from "./adb-keys.ts";
import { encode, onPackets, type Packet } from "./adb-protocol.ts";
import { type Adbd, ROOT, SHELL } from "./machine.ts";
import type { System } from "./system.ts";

const AUTH = { token: 1, signature: 2 };
/** The id of a stream that the gate answers by itself. adbd counts up from 1. */
const OWN_STREAM = 0x7fffffff;
const FEATURES_OF_ANDROID_9 = ["cmd", "stat_v2", "shell_v2"];

/**
 * Stands before Debian's adbd, which is built without Android's parts: it asks for no key, cannot
 * change user or reboot, and has no abb. Everything else passes through unchanged.
 */
export class AdbGate {
  private uid = SHELL;
  private adbd?: Promise<Adbd>;
  private readonly clients = new Set<Socket>();

  constructor(private readonly system: System) {}

  /** Like the end of adbd's process, this drops every connection. */
  restart(): void {
    const { properties, machine } = this.system;
    // should_drop_privileges in adb/daemon/main.cpp.
    const asked = properties.get("service.adb.root");
    const root = asked === "1" ? this.system.debuggable : properties.get("ro.secure") === "0";
    const uid = (this.uid = root ? ROOT : SHELL);
    const old = this.adbd;
    this.dropClients();
    this.adbd = (async () => {
      await (await old)?.stop();
      return machine.startAdbd(uid);
    })();
  }

  async stop(): Promise<void> {
    const old = this.adbd;
    this.adbd = undefined;
    this.dropClients();
    await (await old)?.stop();
  }

  accept(client: Socket): void {
    const { adbd, system } = this;
    if (!adbd || system.faults.has("vega")) return void client.destroy();
    let hello: Packet | undefined;
    let token = Buffer.alloc(0);
    let daemon: Socket | undefined;
    this.clients.add(client.setNoDelay());
    client.on("error", () => client.destroy());
    client.on("close", () => {
      this.clients.delete(client);
      daemon?.destroy();
    });
    const challenge = () => {
      token = randomBytes(20);
      client.write(encode({ command: "AUTH", arg0: AUTH.token, arg1: 0, data: token }));
    };
    const admit = async (connection: Packet) => {
      const running = await adbd;
      if (client.destroyed) return;
      daemon = running.connect();
      daemon.on("error", () => client.destroy()).on("close", () => client.destroy());
      // adbd acts on what the client offers, so it must not see a feature that the banner denies.
      const data = Buffer.from(`host::features=${this.featuresIn(connection)}`);
      daemon.write(encode({ ...connection, data }));
      onPackets(daemon, (packet, bytes) => {
        if (system.stalled) return;
        client.write(packet.command === "CNXN" ? this.banner(packet) : bytes);
      });
    };
    onPackets(client, (packet, bytes) => {
      if (system.stalled) return;
      if (daemon) {
        const passed = packet.command === "OPEN" ? this.open(client, packet) : bytes;
        if (passed) daemon.write(passed);
      } else if (packet.command === "CNXN") {
        hello = packet;
        const secure = system.properties.get("ro.adb.secure") === "1";
        if (secure || system.faults.has("unauthorized")) challenge();
        else void admit(hello);
      } else if (hello && packet.command === "AUTH" && packet.arg0 === AUTH.signature) {
        // A public key, sent after the signatures fail, waits for a dialog that nobody answers.
        const known = isAuthorized(system.machine, this.uid === ROOT, token, packet.data);
        if (known && !system.faults.has("unauthorized")) void admit(hello);
        else challenge();
      }
    });
  }

  private dropClients(): void {
    for (const client of this.clients) client.destroySoon();
  }

  private featuresIn(packet: Packet): string {
    const { api } = this.system;
    const offered = /features=([\w,]*)/.exec(packet.data.toString())?.[1]?.split(",") ?? [];
    return offered
      .filter((name) =>
        api >= 30 ? !/^(abb$|track_app|app_info)/.test(name) : FEATURES_OF_ANDROID_9.includes(name),
      )
      .join(",");
  }

  private banner(packet: Packet): Buffer {
    const { properties } = this.system;
    const product = ["name", "model", "device"]
      .map((part) => `ro.product.${part}=${properties.get(`ro.product.${part}`)};`)
      .join("");
    const data = Buffer.from(`device::${product}features=${this.featuresIn(packet)}`);
    return encode({ ...packet, data });
  }

  /** Returns what adbd is to get, if anything. The replies are those of adb/services.cpp. */
  private open(client: Socket, packet: Packet): Buffer | undefined {
    const { properties, api } = this.system;
    const [, service, argument = ""] = /^([^:]*):(.*?)\0?$/s.exec(packet.data.toString()) ?? [];
    const send = (command: string, text = "") =>
      client.write(
        encode({ command, arg0: OWN_STREAM, arg1: packet.arg0, data: Buffer.from(text) }),
      );
    const reply = (text: string) => {
      send("OKAY");
      if (text) send("WRTE", text);
      send("CLSE");
      return undefined;
    };
    const become = (root: string, text: string) => {
      reply(text);
      properties.set("service.adb.root", root);
      // The old adbd lingers for a moment, so a client that reconnects at once still reaches it.
      setTimeout(() => this.restart(), 50);
      return undefined;
    };
    const exec = (line: string) => encode({ ...packet, data: Buffer.from(`exec:${line}\0`) });
    if (service === "root") {
      if (this.uid === ROOT) return reply("adbd is already running as root\n");
      if (!this.system.debuggable) return reply("adbd cannot run as root in production builds\n");
      return become("1", "restarting adbd as root\n");
    }
    if (service === "unroot") {
      if (this.uid !== ROOT) return reply("adbd not running as root\n");
      return become("0", "restarting adbd as non root\n");
    }
    if (service === "reboot") {
      properties.set("sys.powerctl", `reboot,${argument || "adb"}`);
      return reply("");
    }
    if (service === "tcp") {
      const target = this.system.network.adbService(argument);
      if (!target)
        return void client.write(
          encode({ ...packet, command: "CLSE", arg0: 0, arg1: packet.arg0, data: Buffer.alloc(0) }),
        );
      return encode({ ...packet, data: Buffer.from(`${target}\0`) });
    }
    if (service === "remount") return exec("remount");
    if (service === "abb_exec" && api >= 30) {
      const words = argument.split("\0").map((word) => `'${word.replaceAll("'", "'\\''")}'`);
      return exec(`cmd ${words.join(" ")}`);
    }
    return encode(packet);
  }
}
