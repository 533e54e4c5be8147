import type { SocketConnectOpts } from "node:net";
import { AdbServerClient, type AdbFeature, type AdbSocket } from "@yume-chan/adb";
import { AdbServerNodeTcpConnector } from "@yume-chan/adb-server-node-tcp";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { withDeadline } from "../host/deadline.ts";

const DEFAULT_PORT = "5037";
const ANSWER_TIMEOUT_MS = 10_000;

export interface AdbDeviceEntry {
  serial: string;
  /** "device" when it can be used. */
  state: string;
  model?: string;
}

/** Reads `adb devices -l`. A serial from mDNS can hold spaces, and so can a state. */
export function parseDevices(listing: string): AdbDeviceEntry[] {
  const states =
    "device|offline|unauthorized|authorizing|connecting|no permissions|bootloader|recovery|rescue|sideload|host|detached|unknown";
  return [...listing.matchAll(new RegExp(`^(\\S.*?)\\s+(${states})(?=\\s|$)(.*)`, "gm"))].map(
    ([, serial = "", state = "", rest = ""]) => ({
      serial,
      state,
      model: /\bmodel:(\S+)/.exec(rest)?.[1],
    }),
  );
}

/** Why a device that is in `state`, or not listed at all, cannot be used. */
function unusable(serial: string, state: string | undefined): DroidkilnError {
  if (state === undefined) {
    const hint = "Plug it in or start it; `adb devices` lists the serials.";
    return new DroidkilnError("ADB_ABSENT", `adb sees no device ${serial}.`, hint);
  }
  if (state === "no permissions") {
    const hint = "Give your user access to the USB device (a udev rule), and plug it in again.";
    return new DroidkilnError("ADB_UNAUTHORIZED", `adb may not open ${serial}.`, hint);
  }
  if (state.includes("authoriz")) {
    const hint = 'Unlock the device and accept "Allow USB debugging".';
    return new DroidkilnError(
      "ADB_UNAUTHORIZED",
      `${serial} has not authorized this computer.`,
      hint,
    );
  }
  const hint = "Wait for Android to boot, or run `adb reconnect offline`.";
  return new DroidkilnError("ADB_OFFLINE", `adb sees ${serial}, but its state is ${state}.`, hint);
}

/** The variables are adb's own. */
function addressFrom(env: NodeJS.ProcessEnv): SocketConnectOpts {
  const spec =
    env.ADB_SERVER_SOCKET ||
    `tcp:${env.ANDROID_ADB_SERVER_ADDRESS || "127.0.0.1"}:${env.ANDROID_ADB_SERVER_PORT || DEFAULT_PORT}`;
  const [, path] = /^local(?:filesystem)?:(.+)/.exec(spec) ?? [];
  if (path) return { path };
  const [, host = "127.0.0.1", port] = /^tcp:(?:\[?(.+?)\]?:)?(\d+)$/.exec(spec) ?? [];
  if (port && Number(port) < 2 ** 16) return { host, port: Number(port) };
  const hint =
    "ADB_SERVER_SOCKET is tcp:HOST:PORT or localfilesystem:PATH, and ANDROID_ADB_SERVER_PORT is a number.";
  throw new DroidkilnError("USAGE", `${spec} is no address of an adb server.`, hint);
}

type ServerStream = Awaited<ReturnType<AdbServerClient["createConnection"]>>;

/** The user's adb server. It is never started or stopped from here. */
export class AdbServer {
  readonly name: string;
  readonly #client: AdbServerClient;

  constructor(env: NodeJS.ProcessEnv = process.env) {
    const address = addressFrom(env);
    this.name = Object.values(address).join(":");
    this.#client = new AdbServerClient(new AdbServerNodeTcpConnector(address));
  }

  async devices(): Promise<AdbDeviceEntry[]> {
    return parseDevices(await this.#answerOf(await this.#ask("host:devices-l")));
  }

  async requireUsable(serial: string): Promise<void> {
    const state = (await this.devices()).find((device) => device.serial === serial)?.state;
    if (state !== "device") throw unusable(serial, state);
  }

  async features(serial: string): Promise<AdbFeature[]> {
    const stream = await this.#askAbout(serial, `host-serial:${serial}:features`);
    return (await this.#answerOf(stream)).split(",") as AdbFeature[];
  }

  /** By serial each time: after the server's restart, a transport id may mean another device. */
  async open(serial: string, service: string): Promise<AdbSocket> {
    const stream = await this.#askAbout(serial, `host:transport:${serial}`);
    try {
      await stream.writeString(service);
      await stream.readOkay();
      return Object.assign(stream.release(), { service });
    } catch (error) {
      await stream.dispose();
      throw error;
    }
  }

  async #askAbout(serial: string, request: string): Promise<ServerStream> {
    return this.#ask(request).catch(async (error: unknown) => {
      if (!(error instanceof DroidkilnError)) await this.requireUsable(serial);
      throw error;
    });
  }

  #ask(request: string): Promise<ServerStream> {
    const stop = new AbortController();
    const silent = (): Error => {
      stop.abort();
      return this.#absent("it stays silent");
    };
    const asked = this.#client.createConnection(request, { signal: stop.signal });
    return withDeadline(asked, ANSWER_TIMEOUT_MS, silent).catch((error: unknown) => {
      // The server's own refusals have no code.
      throw codeOf(error)?.startsWith("E") ? this.#absent(messageOf(error)) : error;
    });
  }

  #answerOf(stream: ServerStream): Promise<string> {
    const silent = (): Error => this.#absent("it stops in the middle of its answer");
    return withDeadline(Promise.resolve(stream.readString()), ANSWER_TIMEOUT_MS, silent).finally(
      () => stream.dispose(),
    );
  }

  #absent(cause: string): Error {
    return new DroidkilnError(
      "ADB_SERVER_ABSENT",
      `No adb server answers at ${this.name}: ${cause}`,
      "Run `adb start-server`, or name another server with ADB_SERVER_SOCKET.",
    );
  }
}
