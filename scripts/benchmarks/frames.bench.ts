// Takes in ten seconds' worth of raw 1080p frames at 60 a second, against gRPC's client as it comes.
import { fork } from "node:child_process";
import { once } from "node:events";
import { Client, credentials } from "@grpc/grpc-js";
import { emulatorFeed } from "../../runtime/actions/media/feed.ts";
import { Controller } from "../../runtime/engines/emulator/controller.ts";
import { loadMethods, SERVICE } from "../../runtime/engines/emulator/protocol.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { MIB } from "../../schemas/sizes.ts";
import type { Row } from "./row.ts";
import { median } from "./statistics.ts";

const FRAMES = 600;

const frames: Row = async function* ({ scale }) {
  const count = Math.max(10, Math.round(FRAMES * scale));
  const source = fork(packagePath("scripts/benchmarks/frames/source.ts"));
  const [rates, cpuMs, residentMib]: [number[], number[], number[]] = [[], [], []];
  try {
    const started = once(source, "message", { signal: AbortSignal.timeout(60_000) });
    const [port] = (await started) as [number];

    async function ours(): Promise<void> {
      const [controller, enough] = [new Controller(port), new AbortController()];
      const feed = await emulatorFeed(controller, { maxSize: 0, pollMs: 0 });
      const [start, usage] = [performance.now(), process.cpuUsage()];
      residentMib.length = 0;
      await feed.follow(enough.signal, () => {
        if (residentMib.push(process.memoryUsage.rss() / MIB) === count) enough.abort();
      });
      rates.push((1000 * count) / (performance.now() - start));
      const { user, system } = process.cpuUsage(usage);
      cpuMs.push((user + system) / 1000 / count);
      controller.close();
    }

    async function baseline(): Promise<void> {
      const { requestSerialize, responseDeserialize } = (await loadMethods()).streamScreenshot;
      const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), {
        "grpc.enable_http_proxy": 0,
        "grpc.max_receive_message_length": -1,
      });
      const path = `/${SERVICE}/streamScreenshot`;
      const stream = client.makeServerStreamRequest(
        path,
        requestSerialize,
        responseDeserialize,
        {},
      );
      await new Promise<void>((resolve, reject) => {
        let left = count;
        stream.on("error", reject).on("data", () => {
          if (--left === 0) resolve();
        });
      });
      stream.cancel();
      client.close();
    }

    const peak = (from: number, to?: number): number =>
      Math.round(Math.max(...residentMib.slice(from, to)));
    yield {
      ...{ name: "frames", ours, baseline },
      notes: () => ({
        framesPerSecond: Math.round(median(rates)),
        cpuMsPerFrame: Number(median(cpuMs).toFixed(1)),
        firstHalfPeakMib: peak(0, count / 2),
        secondHalfPeakMib: peak(count / 2),
      }),
    };
  } finally {
    source.kill();
  }
};

export default frames;
