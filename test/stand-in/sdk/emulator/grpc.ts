import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { fit, toPng } from "../../android/system/drawing.ts";
import type { Point } from "../../android/system/input.ts";
import { linuxKeys } from "../../android/system/keys.ts";
import type { Size } from "../../android/system/machine.ts";
import type { Emulator } from "./emulator.ts";
import { buildId, emulatorFolder, emulatorHome, fatal, log, version } from "./host.ts";
import type { Options } from "./options.ts";

const FORMAT = { png: 0, rgba: 1 };
const [EVDEV, KEY_UP, SHUTDOWN] = [1, 1, 5];
/** The W3C names that the emulator knows, as Android's keys. */
const NAMED_KEYS: Record<string, string> = {
  ...{ GoBack: "BACK", GoHome: "HOME", AppSwitch: "APP_SWITCH", Power: "POWER", Escape: "ESCAPE" },
  ...{ Enter: "ENTER", Backspace: "DEL", Tab: "TAB", ArrowUp: "DPAD_UP", ArrowDown: "DPAD_DOWN" },
  ...{ ArrowLeft: "DPAD_LEFT", ArrowRight: "DPAD_RIGHT" },
  ...{ AudioVolumeUp: "VOLUME_UP", AudioVolumeDown: "VOLUME_DOWN" },
};

interface KeyboardEvent {
  codeType: number;
  eventType: number;
  keyCode: number;
  key: string;
  text: string;
}

const failure = (code: grpc.status, details: string) => Object.assign(new Error(details), { code });

function withoutAlpha(rgba: Buffer): Buffer {
  const rgb = Buffer.alloc((rgba.length / 4) * 3 + 1);
  for (let at = 0; at < rgba.length / 4; at++) rgb.writeInt32LE(rgba.readInt32LE(4 * at), 3 * at);
  return rgb.subarray(0, -1);
}

/** EmulatorService.cpp. */
const methodsOf = (emulator: Emulator): Record<string, (request: never) => object | void> => ({
  getStatus: () => ({
    version: `${version} (${buildId})`,
    uptime: Math.round(process.uptime() * 1000),
    booted: emulator.system?.properties.get("sys.boot_completed") === "1",
  }),
  getScreenshot({ format, ...box }: Size & { format: number }) {
    const { system, avd } = emulator;
    if (!system)
      throw failure(grpc.status.FAILED_PRECONDITION, "The guest has not posted a frame yet.");
    const scale = box.width && box.height ? Math.min(1, fit(avd.display, box).scale) : 1;
    const size = {
      width: Math.round(avd.display.width * scale),
      height: Math.round(avd.display.height * scale),
    };
    const picture = system.picture(size);
    const { pixels } = picture;
    const image =
      format === FORMAT.png
        ? toPng(picture)
        : format === FORMAT.rgba
          ? pixels
          : withoutAlpha(pixels);
    return { format: { format, ...size }, image, timestampUs: Date.now() * 1000 };
  },
  sendTouch({ touches: [first] }: { touches: (Point & { pressure: number })[] }) {
    if (first) emulator.point(first.pressure > 0, first, emulator.avd.display);
  },
  sendMouse({ buttons, ...point }: Point & { buttons: number }) {
    emulator.point(Boolean(buttons & 1), point, emulator.avd.display);
  },
  setVmState({ state }: { state: number }) {
    if (state !== SHUTDOWN)
      throw failure(grpc.status.UNIMPLEMENTED, "stand-in: only SHUTDOWN is imitated");
    setTimeout(() => emulator.quit(), 20);
  },
  sendKey({ codeType, eventType, keyCode, key, text }: KeyboardEvent) {
    if (keyCode && codeType !== EVDEV)
      throw failure(grpc.status.UNIMPLEMENTED, "stand-in: only Evdev codes are imitated");
    const name = keyCode ? linuxKeys.get(keyCode) : NAMED_KEYS[key];
    if (eventType !== KEY_UP && name) emulator.press(name);
    else if (eventType !== KEY_UP && key.length === 1) emulator.type(key);
    emulator.type(text);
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

/** qemu_setup_grpc. Where the real one would listen on every interface, this keeps to loopback. */
export async function serveGrpc(
  emulator: Emulator,
  options: Options,
  ports: number[],
): Promise<void> {
  const [consolePort = 0, adbPort] = ports;
  const asked = options.get("grpc");
  const token =
    !asked || options.has("grpc-use-token") ? randomBytes(64).toString("base64") : undefined;
  const guarded = token !== undefined || options.has("grpc-use-jwt");
  const handlers = Object.entries(methodsOf(emulator)).map(([name, method]) => {
    const handle: grpc.handleUnaryCall<never, object> = ({ metadata, request }, reply) => {
      const [header] = metadata.get("authorization");
      try {
        if (guarded && (!token || header !== `Bearer ${token}`)) {
          const missing = "Missing the 'authorization' header with security credentials.";
          throw failure(
            grpc.status.UNAUTHENTICATED,
            header ? `The token \`${String(header)}\` is invalid` : missing,
          );
        }
        reply(null, method(request) ?? {});
      } catch (error) {
        reply(error as grpc.ServiceError);
      }
    };
    return [name, handle];
  });
  const definitions = loadSync(join(emulatorFolder, "lib/emulator_controller.proto"), {
    defaults: true,
  });
  const service = definitions[
    "android.emulation.control.EmulatorController"
  ] as grpc.ServiceDefinition;
  const server = new grpc.Server();
  server.addService(service, Object.fromEntries(handlers));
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
    return advertise({
      "emulator.build": buildId,
      "avd.id": avd.name,
      "emulator.version": version,
      "port.serial": consolePort,
      "port.adb": adbPort,
      "avd.name": avd.hardware["avd.ini.displayname"] ?? avd.name,
      "avd.dir": avd.folder,
      cmdline: [process.argv0, ...process.argv.slice(2)].map((word) => `"${word}"`).join(" "),
      "grpc.token": token,
      "launcher.dir": emulatorFolder,
      "grpc.port": bound,
    });
  }
  fatal("Failed to start grpc service, even though it was explicitly requested.");
}
