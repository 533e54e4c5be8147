import { getSystemErrorMap } from "node:util";
import { u32 } from "../bytes.ts";
import { toPng } from "../system/drawing.ts";
import { type Command, Exit } from "./call.ts";

const RGBA_8888 = 1;
const SRGB = 1;

/** frameworks/base/cmds/screencap. */
export const screencap: Command = async (call, system) => {
  const usage = () => new Exit(1, "usage: screencap [-hp] [-d display-id] [FILENAME]");
  const options = call.args.options(["-p"], ["-d"], usage);
  const file = call.args.next();
  const errno = file === undefined ? 0 : await call.redirect(file);
  if (errno) {
    throw new Exit(1, `Error opening file: ${file} (${getSystemErrorMap().get(-errno)?.[1]})`);
  }
  const picture = system.picture();
  if (options.has("-p") || file?.endsWith(".png")) return call.write(toPng(picture));
  call.write(u32(picture.width, picture.height, RGBA_8888, SRGB));
  call.write(picture.pixels);
};
