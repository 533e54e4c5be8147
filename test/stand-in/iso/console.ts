import { spawn } from "node:child_process";
import { createReadStream, readdirSync, readFileSync, watch } from "node:fs";
import { linuxKeys } from "../android/system/keys.ts";
import type { Size } from "../android/system/machine.ts";
import type { System } from "../android/system/system.ts";

const PCI = "/sys/bus/pci/devices";
const VGA_CLASS = "0x030000\n";
// linux/input-event-codes.h
const EVENT = { size: 24, sync: 0, key: 1, absolute: 3 };
const [BTN_LEFT, KEY_POWER, ABSOLUTE_MAX] = [0x110, 116, 0x7fff];

function showScreens(system: System, picture: Size): void {
  const card = readdirSync(PCI).find(
    (id) => readFileSync(`${PCI}/${id}/class`, "utf8") === VGA_CLASS,
  );
  if (!card) return;
  const resources = [0, 2].map((bar) => `${PCI}/${card}/resource${bar}`);
  const { stdin } = spawn("/dev/standin/vga", resources, { stdio: ["pipe", "ignore", "ignore"] });
  stdin.on("error", () => undefined).write(Uint32Array.of(picture.width, picture.height));
  let shown = "";
  let timer: NodeJS.Timeout | undefined;
  const paint = () => {
    timer = undefined;
    const scene = JSON.stringify(system.screens.scene);
    if (scene !== shown && !system.stalled) stdin.write(system.picture(picture, "bgra").pixels);
    shown = scene;
  };
  system.on("redraw", () => (timer ??= setTimeout(paint, 50))).emit("redraw");
}

function readDevice(system: System, picture: Size, path: string): void {
  const point = { x: 0, y: 0 };
  let pressed = false;
  let pointing = false;
  const handle = (type: number, code: number, value: number) => {
    pointing ||= type === EVENT.absolute || code === BTN_LEFT;
    if (type === EVENT.sync && pointing) system.input.pointer(pressed, point, picture);
    if (type === EVENT.absolute && code === 0) point.x = (value / ABSOLUTE_MAX) * picture.width;
    if (type === EVENT.absolute && code === 1) point.y = (value / ABSOLUTE_MAX) * picture.height;
    if (type !== EVENT.key) return;
    const key = linuxKeys.get(code);
    if (code === BTN_LEFT) pressed = value === 1;
    // Android-x86's libsuspend turns the ACPI button into a long press, which opens a menu.
    else if (code === KEY_POWER) system.screens.change({ dialog: "power" });
    else if (key && value === 1) system.input.key(key);
  };
  createReadStream(path, { highWaterMark: 64 * EVENT.size })
    .on("error", () => undefined)
    .on("data", (chunk) => {
      const events = chunk as Buffer;
      for (let at = 0; at < events.length; at += EVENT.size) {
        handle(
          events.readUInt16LE(at + 16),
          events.readUInt16LE(at + 18),
          events.readInt32LE(at + 20),
        );
      }
    });
}

/** Connects the screens to QEMU's display, whose size is never the screen's, and to its inputs. */
export function attachConsole(system: System): void {
  const small = system.machine.display.width === 800;
  const picture = small ? { width: 640, height: 480 } : { width: 800, height: 600 };
  showScreens(system, picture);
  const opened = new Set<string>();
  const scan = () => {
    for (const name of readdirSync("/dev/input")) {
      if (name.startsWith("event") && !opened.has(name))
        readDevice(system, picture, `/dev/input/${name}`);
      opened.add(name);
    }
  };
  scan();
  // The USB tablet shows up in its own time.
  watch("/dev/input", scan);
}
