import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Size } from "../../../schemas/generated/actions.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import type { Controller } from "../../engines/emulator/controller.ts";
import { decodePng, isPngOfSize, resize, type Camera, type Picture } from "./picture.ts";

/** RGBA_8888 and RGBX_8888. */
const PLAIN_FORMATS = [1, 2];

/** What `screencap` prints: width, height, format, on newer releases a colour space, then pixels. */
export function parseRawCapture(raw: Buffer): Picture | undefined {
  if (raw.length < 12 || !PLAIN_FORMATS.includes(raw.readUInt32LE(8))) return undefined;
  const [width, height] = [raw.readUInt32LE(0), raw.readUInt32LE(4)];
  const header = raw.length - width * height * 4;
  return header === 12 || header === 16 ? { width, height, data: raw.subarray(header) } : undefined;
}

export function guestCamera(guest: AdbClient): Camera {
  const screencap = async (line: string): Promise<Buffer> => {
    const { status, stdout, stderr } = await guest.shell(line);
    if (status === 0 && stdout.length > 0) return stdout;
    const hint =
      "An app that marks its window as secure cannot be captured; `observe` may still read it.";
    throw new DroidkilnError("SCREENSHOT_FAILED", `\`screencap\` failed: ${stderr.trim()}`, hint);
  };
  return {
    async capture(size) {
      const raw = guest.isLocal ? parseRawCapture(await screencap("screencap")) : undefined;
      return resize(raw ?? (await decodePng(await screencap("screencap -p"))), size);
    },
  };
}

export function displayOff(): DroidkilnError {
  const hint = "Wake it with the key `power`, or wait for it to boot.";
  return new DroidkilnError("SCREENSHOT_FAILED", "The emulator's display is off.", hint);
}

/** Shows the panel, so it suits only a screen that Android has neither turned nor resized. */
export function emulatorCamera(controller: Controller, otherwise: Camera): Camera {
  // It has no picture while its display is off, and turns it with its own window.
  const picture = (format: "png" | "rgba", { width, height }: Size): Promise<Picture | undefined> =>
    controller.picture(format, { width, height }).catch(() => undefined);
  return {
    async capture(size) {
      const found = await picture("rgba", size);
      if (!found || Math.abs(found.width - size.width) + Math.abs(found.height - size.height) > 2)
        return otherwise.capture(size);
      return resize(found, size);
    },
    async capturePng(size) {
      const found = await picture("png", size);
      return found && isPngOfSize(found.data, size) ? found.data : undefined;
    },
  };
}
