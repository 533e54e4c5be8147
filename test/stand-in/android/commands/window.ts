import { Exit, withVerbs } from "./call.ts";

/** WindowManagerShellCommand. Overrides live in the settings, so they are written as late. */
export const window = withVerbs({
  size({ args, print }, { machine: { display }, screens, settings }) {
    const size = args.next();
    if (size === undefined) {
      const forced = screens.forcedSize;
      print(`Physical size: ${display.width}x${display.height}`);
      if (forced && (forced.width !== display.width || forced.height !== display.height)) {
        print(`Override size: ${forced.width}x${forced.height}`);
      }
      return;
    }
    if (size === "reset") return settings.put("global", "display_size_forced", "");
    const [, width, height] = /^(\d+)x(\d+)$/.exec(size) ?? [];
    if (!width || !height) throw new Exit(255, `Error: bad size ${size}`);
    // setForcedDisplaySize silently keeps each side between 200 and twice the physical one.
    const clamp = (side: string, physical: number) =>
      Math.min(Math.max(Number(side), 200), physical * 2);
    const forced = [clamp(width, display.width), clamp(height, display.height)];
    settings.put("global", "display_size_forced", forced.join(","));
  },
  density({ args, print }, { screens, settings }) {
    const density = args.next();
    if (density === undefined) {
      print(`Physical density: ${screens.physicalDensity}`);
      if (screens.density !== screens.physicalDensity)
        print(`Override density: ${screens.density}`);
      return;
    }
    if (density === "reset") return settings.put("secure", "display_density_forced", "");
    if (!/^\d+$/.test(density)) {
      const exception = `java.lang.NumberFormatException: For input string: "${density}"`;
      throw new Exit(255, `Error: bad number ${exception}`);
    }
    if (Number(density) < 72) throw new Exit(255, "Error: density must be >= 72");
    settings.put("secure", "display_density_forced", density);
  },
  "dismiss-keyguard": (_, { screens }) => screens.change({ keyguard: false }),
});
