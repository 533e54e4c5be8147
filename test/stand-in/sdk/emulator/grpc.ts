import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Point } from "../../android/system/input.ts";
import type { Emulator } from "./emulator.ts";
import { type KeyboardEvent, sendKey } from "./grpc-keys.ts";
import {
  failure,
  getScreenshot,
  type ImageFormat,
  streamAudio,
  streamScreenshot,
} from "./grpc-media.ts";
import { buildId, emulatorFolder, emulatorHome, fatal, log, version } from "./host.ts";
import type { Options } from "./options.ts";

const SHUTDOWN = 5;
const isVega = process.env.ANDROID_STANDIN_FAULT?.split(",").includes("vega") ?? false;

let started: Promise<number> | undefined;
let start: (() => Promise<number>) | undefined;

/** EmulatorService.cpp. */
const methodsOf = (emulator: Emulator): Record<string, (request: never) => object | void> => ({
  getStatus: () => ({
    version: `${version} (${buildId})`,
    uptime: Math.round(process.uptime() * 1000),
    booted: emulator.system?.properties.get("sys.boot_completed") === "1",
    hardwareConfig: {
      entry: Object.entries(emulator.avd.hardware).map(([key, value]) => ({ key, value })),
    },
  }),
  // It bears the time of asking, not of drawing.
  getScreenshot: (request: ImageFormat) => getScreenshot(emulator, request, Date.now()),
  sendKey: (event: KeyboardEvent) => sendKey(emulator, event),
  sendTouch({ touches: [first, second] }: { touches: (Point & { pressure: number })[] }) {
    if (second)
      throw failure(grpc.status.UNIMPLEMENTED, "stand-in: a second finger is not imitated");
    if (first && !isVega) emulator.point(first.pressure > 0, first, emulator.avd.display);
  },
  sendMouse({ buttons, ...point }: Point & { buttons: number }) {
    if (!isVega) emulator.point(Boolean(buttons & 1), point, emulator.avd.display);
  },
  getClipboard: () => ({ text: emulator.system?.clipboard.text }),
  setClipboard({ text }: { text: string }) {
    if (emulator.system) emulator.system.clipboard.text = text;
  },
  setVmState({ state }: { state: number }) {
    if (state !== SHUTDOWN)
      throw failure(grpc.status.UNIMPLEMENTED, "stand-in: only SHUTDOWN is imitated");
    setTimeout(() => emulator.quit(), 20);
  },
});

/** ConfigDirs::getDiscoveryDirectory and EmulatorAdvertisement. A killed emulator leaves the file. */
function advertise(values: Record<string, string | number | undefined>): void {
  const userFolder = `/run/user/${process.getuid?.()}`;
  const base = process.env.XDG_RUNTIME_DIR || (existsSync(userFolder) ? userFolder : emulatorHome);
  const file = join(base, "avd/running", `pid_${process.pid}.ini`);
  const lines = Object.entries(values).filter(([, value]) => value !== undefined);
  mkdirSync(join(file, ".."), { recursive: true, mode: 0o700 });
  writeFileSync(file, lines.map((pair) => `${pair.join("=")}\n`).join(""), { mode: 0o600 });
  process.on("exit", () => rmSync(file, { force: true }));
  log("INFO", `Advertising in: ${file}`);
}

/** Starts the service, but for Vega, where it is reported to be off until the console asks for it. */
export async function serveGrpc(
  emulator: Emulator,
  options: Options,
  ports: number[],
): Promise<void> {
  start = () => (started ??= listen(emulator.setMaxListeners(0), options, ports));
  if (!isVega) return void (await start());
  // Vega has no logcat to read, so its keys show in the emulator's output.
  emulator.once("redraw", function follow() {
    if (!emulator.system) return void emulator.once("redraw", follow);
    emulator.system.log.on(
      "entry",
      ({ tag, message }) => tag === "StandInKeys" && log("INFO", message),
    );
  });
}

/**
 * The console's `grpc PORT` and `avd grpc` (console.cpp). start_grpc in qemu-grpc-agent-impl.cpp
 * pays no heed to the port that is asked for.
 */
export async function answerConsole(command: string, argument = ""): Promise<string> {
  if (command === "avd")
    return started ? `${await started}\nOK\r\n` : "KO: No active gRPC service\n";
  const port = parseInt(argument);
  if (!(port >= 0 && port < 2 ** 16)) return 'KO: Usage: "grpc <port>"\n';
  if (!start) return "KO: stand-in: starting gRPC after -ports is not imitated\n";
  const active = await start();
  const outcome =
    port !== 0 && active !== port
      ? `Port has already been activated at port: ${active}\n`
      : `gRPC endpoint available at port ${active}\r\n`;
  return `OK: { "port": "${active}" }\nOK: ${outcome}OK\r\n`;
}

/** qemu_setup_grpc. Where the real one would listen on every interface, this keeps to loopback. */
async function listen(emulator: Emulator, options: Options, ports: number[]): Promise<number> {
  const [consolePort = 0, adbPort] = ports;
  const asked = options.get("grpc");
  const token =
    !asked || options.has("grpc-use-token") ? randomBytes(64).toString("base64") : undefined;
  const guarded = token !== undefined || options.has("grpc-use-jwt");
  const refusal = (metadata: grpc.Metadata) => {
    const [header] = metadata.get("authorization");
    if (!guarded || (token && header === `Bearer ${token}`)) return undefined;
    const missing = "Missing the 'authorization' header with security credentials.";
    const invalid = `The token \`${String(header)}\` is invalid`;
    return failure(grpc.status.UNAUTHENTICATED, header ? invalid : missing);
  };
  const unary = Object.entries(methodsOf(emulator)).map(([name, method]) => {
    const handle: grpc.handleUnaryCall<never, object> = ({ metadata, request }, reply) => {
      const refused = refusal(metadata);
      if (refused) return reply(refused);
      try {
        reply(null, method(request) ?? {});
      } catch (error) {
        reply(error as grpc.ServiceError);
      }
    };
    return [name, handle] as const;
  });
  const streams = Object.entries({ streamAudio, streamScreenshot }).map(([name, method]) => {
    const handle: grpc.handleServerStreamingCall<never, object> = (call) => {
      const refused = refusal(call.metadata);
      if (refused) call.emit("error", refused);
      else method(emulator, call);
    };
    return [name, handle] as const;
  });
  const definitions = loadSync(join(emulatorFolder, "lib/emulator_controller.proto"), {
    defaults: true,
    longs: Number,
  });
  const service = definitions[
    "android.emulation.control.EmulatorController"
  ] as grpc.ServiceDefinition;
  const server = new grpc.Server({ "grpc.max_send_message_length": -1 });
  const handlers: object = Object.fromEntries<object>([...unary, ...streams]);
  server.addService(service, handlers as grpc.UntypedServiceImplementation);
  const bind = promisify(server.bindAsync.bind(server));
  const first = asked ? Number(asked) : consolePort + 3000;
  for (let port = first; port < first + (asked ? 1 : 1000); port++) {
    const bound = await bind(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure()).catch(
      () => 0,
    );
    if (!bound) continue;
    log(
      "INFO",
      `Started GRPC server at 127.0.0.1:${bound}, security: ${guarded ? "Local, auth: +token" : "Insecure, auth: none"}`,
    );
    const { avd } = emulator;
    // Vega's SDK gives QEMU this name (vvd/images/tv/vmtools/agent/qemu/linux-x86_64).
    const program = isVega
      ? join(emulatorFolder, "qemu/linux-x86_64/vega-virtual-device")
      : process.argv0;
    advertise({
      "emulator.build": buildId,
      "avd.id": avd.name,
      "emulator.version": version,
      "port.serial": consolePort,
      "port.adb": adbPort,
      "avd.name": avd.hardware["avd.ini.displayname"] ?? avd.name,
      "avd.dir": avd.folder,
      cmdline: [program, ...process.argv.slice(2)].map((word) => `"${word}"`).join(" "),
      "grpc.token": token,
      "launcher.dir": emulatorFolder,
      "grpc.port": bound,
    });
    return bound;
  }
  return fatal("Failed to start grpc service, even though it was explicitly requested.");
}
