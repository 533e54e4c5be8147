// The entry point of the stand-in's `emulator`.
import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import { Avd, listAvds } from "./avd.ts";
import { Emulator } from "./emulator.ts";
import { buildId, log, probeKvm, version } from "./host.ts";
import { Options } from "./options.ts";
import { openPorts } from "./ports.ts";
import { checkHost, lockAvd, prepareDisks } from "./preflight.ts";
import { Windows } from "./window.ts";

const EARLIER_CRASH = "earlier-crash";

async function main(): Promise<void> {
  const options = new Options(process.argv.slice(2));
  const banner = `Android emulator version ${version} (build_id ${buildId}) (CL:N/A)`;
  if (options.has("version"))
    return console.log(`${banner}\nThis is droidkiln's stand-in, not Google's emulator.`);
  if (options.has("list-avds")) return listAvds().forEach((name) => console.log(name));
  if (options.has("accel-check")) {
    const [status, message] = probeKvm();
    process.exitCode = status;
    return console.log(`accel:\n${status}\n${message}\naccel`);
  }

  // The real one goes on when nobody reads its output.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  writeFileSync("/proc/self/comm", basename(process.argv0));
  log("INFO", banner);
  const avd = new Avd(options);
  checkHost(avd, options);
  if (!options.has("read-only")) await lockAvd(avd);
  prepareDisks(avd, options);
  const faults = process.env.ANDROID_STANDIN_FAULT?.split(",").filter(Boolean) ?? [];
  const emulator = new Emulator(
    avd,
    options,
    faults.filter((fault) => fault !== EARLIER_CRASH),
  );
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => emulator.quit());

  const windows = options.has("no-window") ? undefined : await Windows.open(options);
  if (faults.includes(EARLIER_CRASH)) await windows?.askAboutCrash();
  const ports = await openPorts(emulator, options);
  if (!options.has("qt-hide-window")) windows?.showDevice(emulator, ports[0]);
  // qemu-setup.cpp leaves gRPC out when -ports comes without -grpc.
  if (options.has("grpc") || !options.has("ports")) {
    const { serveGrpc } = await import("./grpc.ts");
    await serveGrpc(emulator, options, ports);
  }
  await emulator.start();
}

void main();
