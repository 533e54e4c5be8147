import { Encoder } from "../video/h264.ts";
import { FILE_TYPE, type Sample, toMp4 } from "../video/mp4.ts";
import { type Command, Exit, notImitated } from "./call.ts";

const LIMIT_SECONDS = 180;
const START_CODE = Buffer.of(0, 0, 0, 1);

/**
 * frameworks/av/cmds/screenrecord: a frame for each change, and no sound. Only the time limit, SIGINT
 * or SIGHUP finishes an MP4. After any other end it has no index and cannot be played.
 */
export const screenrecord: Command = async (call, system) => {
  const { args, write } = call;
  const unlimited = system.api >= 34;
  args.rest.push(
    ...args.rest.splice(0).flatMap((word) => (word.startsWith("--") ? word.split("=") : word)),
  );
  const options = args.options(
    ["--help", "--verbose"],
    ["--size", "--bit-rate", "--time-limit", "--output-format"],
    (option) => new Exit(2, `screenrecord: unrecognized option '${option}'`),
  );
  if (options.has("--help")) {
    const limit = unlimited
      ? "Default is 180. Set to 0\n    to remove the time limit."
      : " Default / maximum is 180.";
    const usage = "Usage: screenrecord [options] <filename>\n--time-limit TIME";
    throw new Exit(0, `${usage}\n    Set the maximum recording time, in seconds. ${limit}`);
  }
  const seconds = parseInt(options.get("--time-limit") ?? String(LIMIT_SECONDS));
  if (!(unlimited ? seconds >= 0 : seconds > 0 && seconds <= LIMIT_SECONDS)) {
    throw new Exit(2, `Time limit ${seconds}s outside acceptable range [1,${LIMIT_SECONDS}]`);
  }
  const [file, ...others] = args.rest;
  if (!file || others.length > 0) throw new Exit(2, "Must specify output file (see --help).");
  const format = options.get("--output-format") ?? "mp4";
  if (format !== "mp4" && format !== "h264") throw notImitated(`the format ${format}`);
  const asked = options.get("--size")?.split("x").map(Number);
  const [width = 0, height = 0] = asked ?? [system.screens.size.width, system.screens.size.height];
  if (!(width > 1 && height > 1)) throw new Exit(2, "Invalid size, must be width x height");
  const size = { width: width & ~1, height: height & ~1 };
  const raw = format === "h264";
  const opened = raw
    ? file === "-" || !(await call.redirect(file))
    : await call.save(file, FILE_TYPE);
  if (!opened) throw new Exit(1, `Unable to open '${file}': Permission denied`);

  const encoder = new Encoder(size);
  const samples: Sample[] = [];
  const end = seconds ? Date.now() + seconds * 1000 : Infinity;
  if (raw) write(Buffer.concat([START_CODE, encoder.sps, START_CODE, encoder.pps]));
  let [shown, shownAt] = ["", 0];
  do {
    const [scene, now] = [JSON.stringify(system.screens.scene), Date.now()];
    if (scene === shown) continue;
    const last = samples.at(-1);
    if (last) last.ms = now - shownAt;
    [shown, shownAt] = [scene, now];
    const unit = encoder.encode(system.upright(size));
    if (raw) write(Buffer.concat([START_CODE, unit]));
    // MPEG4Writer gives the last frame the length of the one before, so a still end is cut short.
    else samples.push({ unit, ms: last?.ms ?? 0 });
  } while (!(await call.interrupted()) && Date.now() < end);
  if (!raw) await call.save(file, toMp4(size, encoder.sps, encoder.pps, samples));
};
