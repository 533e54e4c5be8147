import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { dirname } from "node:path";
import { openDevice, type DeviceChoice } from "../../runtime/client/local.ts";
import { writeJson } from "../../runtime/host/files.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Timings } from "../../schemas/generated/timings.ts";
import { readStored } from "../../schemas/stored.ts";
import type { Outcome } from "../cli/outcome.ts";
import { chartOf } from "../timing/chart.ts";
import { timeActions, timeImage, type Plan } from "../timing/measures.ts";
import { ratiosOf, reportOn } from "../timing/report.ts";
import { Stopwatch } from "../timing/stopwatch.ts";

interface BenchOptions extends DeviceChoice, Pick<Plan, "tap" | "bootTimeout"> {
  turns: string;
  boots: string;
  out?: string;
  chart?: string;
  from?: string;
  compare?: string;
}

const misuse = (message: string): Error =>
  new DroidkilnError("USAGE", message, "See `droidkiln bench --help`.");

function countOf(flag: string, text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw misuse(`--${flag} takes a whole number from 1 to 9999.`);
  return Number(text);
}

async function measure(image: string | undefined, options: BenchOptions): Promise<Timings> {
  const interrupted = new AbortController();
  const hint = "Its devices are stopped.";
  for (const name of ["SIGINT", "SIGTERM"])
    process.once(name, () =>
      interrupted.abort(new DroidkilnError("CANCELLED", "The benchmark was interrupted.", hint)),
    );
  const counts = { turns: countOf("turns", options.turns), boots: countOf("boots", options.boots) };
  const [plan, watch] = [{ ...options, ...counts, signal: interrupted.signal }, new Stopwatch()];
  let subject = image;
  if (image === undefined) {
    const device = await openDevice(options);
    await timeActions(device, watch, plan).finally(() => device.close());
    subject = device.choice.device ?? device.choice.serial ?? device.choice.url;
  } else await timeImage(image, watch, plan);
  const host = `${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}`;
  return {
    version: 1,
    subject: subject ?? "",
    host,
    createdAt: new Date().toISOString(),
    rows: watch.rows,
  };
}

export async function bench(image: string | undefined, options: BenchOptions): Promise<Outcome> {
  const { from, compare, out, chart, device, serial, url } = options;
  if ([image, from, device ?? serial ?? url].filter(Boolean).length > 1)
    throw misuse("Give one of an image, a device and --from.");
  // Before minutes are spent on measuring.
  const nowhere = [out, chart].find((file) => file !== undefined && !existsSync(dirname(file)));
  if (nowhere !== undefined) throw misuse(`The folder of ${nowhere} does not exist.`);
  const earlier = compare === undefined ? undefined : readStored("timings", compare);
  const now = from === undefined ? await measure(image, options) : readStored("timings", from);
  if (out !== undefined) await writeJson(out, now);
  if (chart !== undefined) await writeFile(chart, chartOf(earlier ? [now, earlier] : [now]));
  return {
    json: earlier ? { ...now, ratios: ratiosOf(now, earlier) } : now,
    text: reportOn(now, earlier),
  };
}
