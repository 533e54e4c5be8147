import { type ServerWritableStream, status } from "@grpc/grpc-js";
import { fit, toPng } from "../../android/system/drawing.ts";
import type { Size } from "../../android/system/machine.ts";
import type { Emulator } from "./emulator.ts";

const FORMAT = { png: 0, rgba: 1 };
const [STEREO, SIGNED_16] = [1, 1];
const [PACKET_MS, DEFAULT_RATE, BEEP_HZ] = [30, 44_100, 1000];
/** Reported of Vega: how far a packet's time wanders. */
const WANDER_MS = 10;

export interface ImageFormat extends Size {
  format: number;
  display: number;
  transport: { channel: number } | null;
}

export interface AudioFormat {
  samplingRate: number;
  channels: number;
  format: number;
}

export const failure = (code: status, details: string): Error =>
  Object.assign(new Error(details), { code, details });

function withoutAlpha(rgba: Buffer): Buffer {
  const from = new Uint32Array(rgba.buffer, rgba.byteOffset, rgba.length / 4);
  const rgb = new DataView(new ArrayBuffer(from.length * 3 + 1));
  for (let at = 0; at < from.length; at++) rgb.setUint32(3 * at, from[at] ?? 0, true);
  return Buffer.from(rgb.buffer, 0, from.length * 3);
}

/** The picture is the physical display's, whatever the guest's size and rotation. It never grows. */
export function getScreenshot(
  { system, avd }: Emulator,
  request: ImageFormat,
  at?: number,
): object {
  const { format, display, transport } = request;
  if (display !== 0) throw failure(status.INVALID_ARGUMENT, `Invalid display: ${display}`);
  if (transport?.channel) throw failure(status.UNIMPLEMENTED, "stand-in: MMAP is not imitated");
  if (!system) throw failure(status.FAILED_PRECONDITION, "The guest has not posted new frame yet");
  const timestampUs = (at ?? system.screens.frameTime ?? Date.now()) * 1000;
  const scale = request.width && request.height ? Math.min(1, fit(avd.display, request).scale) : 1;
  const size = {
    width: Math.round(avd.display.width * scale),
    height: Math.round(avd.display.height * scale),
  };
  const picture = system.picture(size);
  const raw = () => (format === FORMAT.rgba ? picture.pixels : withoutAlpha(picture.pixels));
  const image = format === FORMAT.png ? toPng(picture) : raw();
  return { format: { format, rotation: {}, ...size }, image, timestampUs };
}

/** One frame at once, then one for each change. `seq` counts those that a slow reader missed too. */
export function streamScreenshot(
  emulator: Emulator,
  call: ServerWritableStream<ImageFormat, object>,
): void {
  let [shown, seq, waiting] = ["", -1, false];
  const send = () => {
    waiting = call.writableLength > 0;
    if (waiting) return;
    try {
      call.write(
        { ...getScreenshot(emulator, call.request), seq },
        () => waiting && setImmediate(send),
      );
    } catch (error) {
      call.emit("error", error);
    }
  };
  const onRedraw = () => {
    const { system } = emulator;
    // Reported of Vega: the stream stalls after its first frame.
    if (!system || system.stalled || (shown && system.faults.has("vega"))) return;
    const scene = JSON.stringify(system.screens.scene);
    if (scene === shown) return;
    [shown, seq] = [scene, seq + 1];
    send();
  };
  emulator.on("redraw", onRedraw);
  call.on("cancelled", () => emulator.off("redraw", onRedraw));
  onRedraw();
}

function tone({ samplingRate, channels, format }: AudioFormat, from: number, to: number): Buffer {
  const width = channels === STEREO ? 2 : 1;
  const samples = new (format === SIGNED_16 ? Int16Array : Uint8Array)((to - from) * width);
  for (let at = 0; at < samples.length; at++) {
    const level = Math.sin(
      (2 * Math.PI * BEEP_HZ * (from + Math.floor(at / width))) / samplingRate,
    );
    samples[at] = format === SIGNED_16 ? level * 0x4000 : 0x80 + level * 0x40;
  }
  return Buffer.from(samples.buffer);
}

/** Nothing is sent in silence. A packet is stamped once it has been read, so at its end (AudioStream.cpp). */
export function streamAudio(
  { system }: Emulator,
  call: ServerWritableStream<AudioFormat, object>,
): void {
  const format = { ...call.request, samplingRate: call.request.samplingRate || DEFAULT_RATE };
  const sampleAt = (ms: number) => Math.round((ms * format.samplingRate) / 1000);
  const onSound = (start: number, length: number) => {
    for (let from = 0; from < length; from += PACKET_MS) {
      const to = Math.min(length, from + PACKET_MS);
      const wander = system?.faults.has("vega") ? (2 * Math.random() - 1) * WANDER_MS : 0;
      const timestamp = Math.round((start + to + wander) * 1000);
      const packet = { format, timestamp, audio: tone(format, sampleAt(from), sampleAt(to)) };
      setTimeout(() => call.cancelled || call.write(packet), to);
    }
  };
  system?.on("sound", onSound);
  call.on("cancelled", () => system?.off("sound", onSound));
}
