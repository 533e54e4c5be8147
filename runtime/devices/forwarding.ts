import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import { run } from "../host/run.ts";
import { fetchStatus, type AgentEndpoint } from "../server/client.ts";
import { DEFAULT_ADDRESS } from "../server/protocol.ts";
import { openTunnel } from "../server/tunnel-client.ts";
import { canTellPeers, objectionTo } from "./local-peer.ts";
import { openLocalPort, type LocalPortOptions } from "./local-port.ts";
import { PrivateAdb } from "./private-adb.ts";

const FIRST_VNC_PORT = 5900;
/** One above that of the user's own adb server. */
const FIRST_ADB_SERVER_PORT = 5038;
const WATCH_EVERY_MS = 1000;
const MISSED_ANSWERS = 3;

export interface ForwardRequest {
  hasDisplay: boolean;
  vncPort?: number;
  adbServerPort?: number;
  /** For the user's own adb server, in place of ours. */
  adbPort?: number;
  /** A local port of 0 is chosen by the kernel. */
  tcp: { local: number; guest: number }[];
  unguarded: boolean;
  report: (line: string) => void;
}

export interface ForwardedPorts {
  /** Missing if adb is not installed. With no `serverPort`, the user connects their own server. */
  adb?: { serial: string; serverPort?: number };
  vncPort?: number;
  tcp: ForwardRequest["tcp"];
}

/** Local ports that lead to one device, for as long as this process lives. */
export class Forwarding {
  readonly #endpoint: AgentEndpoint;
  readonly #request: ForwardRequest;
  #adb: PrivateAdb | undefined;
  #serial = "";

  constructor(endpoint: AgentEndpoint, request: ForwardRequest) {
    this.#endpoint = endpoint;
    this.#request = request;
    if (request.unguarded || canTellPeers()) return;
    throw new DroidkilnError(
      "GUARD_UNAVAILABLE",
      "This system does not say who connects to a local port, so anyone on it could drive the device.",
      "If you are its only user, and it runs no guest that you distrust, pass --unguarded.",
    );
  }

  async open(): Promise<ForwardedPorts> {
    const { hasDisplay, vncPort } = this.#request;
    const tcp: ForwardedPorts["tcp"] = [];
    for (const { local, guest } of this.#request.tcp)
      tcp.push({ local: await this.#tunnel(`tcp/${guest}`, { port: local }), guest });
    const vnc = { port: vncPort ?? FIRST_VNC_PORT, orNext: vncPort === undefined };
    return {
      vncPort: hasDisplay ? await this.#tunnel("vnc", vnc) : undefined,
      adb: await this.#openAdb(),
      tcp,
    };
  }

  /** Returns why the device can no longer be reached. */
  async untilGone({ keepsProcess = true } = {}): Promise<unknown> {
    for (let [missed, wasReady] = [0, true]; ;) {
      await sleep(WATCH_EVERY_MS, undefined, { ref: keepsProcess });
      try {
        const isReady = (await fetchStatus(this.#endpoint)).state === "ready";
        // adb gives up on a device that takes more than a minute to reboot.
        if (isReady && !wasReady) await this.#adb?.attach(this.#serial).catch(() => undefined);
        [missed, wasReady] = [0, isReady];
      } catch (error) {
        if (++missed === MISSED_ANSWERS) return error;
      }
    }
  }

  close(): void {
    this.#adb?.close();
  }

  async #openAdb(): Promise<ForwardedPorts["adb"]> {
    const { adbPort, adbServerPort, report } = this.#request;
    const serialOf = (port: number): string => `${DEFAULT_ADDRESS}:${port}`;
    // Where anyone may use the ports, a private server would protect nothing.
    if (adbPort !== undefined || !canTellPeers())
      return { serial: serialOf(await this.#tunnel("adb", { port: adbPort ?? 0 })) };
    if ((await run("adb", ["version"]).catch(() => "")) === "") return undefined;
    const adb = (this.#adb = await PrivateAdb.create());
    const guard = (socket: Socket): Promise<string | undefined> =>
      this.#guard(socket, adb.pid ?? 0);
    const serial = (this.#serial = serialOf(await this.#tunnel("adb", { port: 0, guard })));
    const serverPort = await openLocalPort({
      port: adbServerPort ?? FIRST_ADB_SERVER_PORT,
      orNext: adbServerPort === undefined,
      guard: (socket) => this.#guard(socket),
      open: () => adb.open(serial),
      report,
    });
    (await adb.open(serial)).destroy();
    return { serial, serverPort };
  }

  #tunnel(name: string, options: Partial<LocalPortOptions> & { port: number }): Promise<number> {
    return openLocalPort({
      guard: (socket) => this.#guard(socket),
      open: () => openTunnel(this.#endpoint, name),
      report: this.#request.report,
      ...options,
    });
  }

  async #guard(socket: Socket, onlyPid?: number): Promise<string | undefined> {
    return this.#request.unguarded ? undefined : objectionTo(socket, onlyPid);
  }
}
