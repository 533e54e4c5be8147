import {
  EncodedPacket,
  EncodedVideoPacketSource,
  FilePathTarget,
  Mp4OutputFormat,
  Output,
} from "mediabunny";
import type { Size } from "../../../schemas/generated/actions.ts";
import type { AccessUnit } from "./access-units.ts";

/** An MP4 of pictures that each last until the next. */
export class Mp4File {
  /** Later pictures are left out. */
  endMs = Infinity;
  readonly #source = new EncodedVideoPacketSource("avc");
  readonly #output: Output;
  readonly #size: Size;
  #held: AccessUnit | undefined;

  constructor(path: string, size: Size) {
    const format = new Mp4OutputFormat({ fastStart: false });
    this.#output = new Output({ format, target: new FilePathTarget(path) });
    this.#output.addVideoTrack(this.#source);
    this.#size = size;
  }

  async add(unit: AccessUnit): Promise<void> {
    const held = this.#held;
    if (held && unit.atMs >= this.endMs) return;
    // Pictures that arrived together still need times of their own.
    this.#held = { ...unit, atMs: held ? Math.max(unit.atMs, held.atMs + 1) : 0 };
    await (held ? this.#write(held, this.#held.atMs) : this.#output.start());
  }

  async finish(): Promise<void> {
    if (!this.#held) return this.#output.cancel();
    await this.#write(this.#held, Math.max(this.endMs, this.#held.atMs + 1));
    await this.#output.finalize();
  }

  #write({ data, isKey, atMs }: AccessUnit, untilMs: number): Promise<void> {
    const type = isKey ? "key" : "delta";
    const packet = new EncodedPacket(data, type, atMs / 1000, (untilMs - atMs) / 1000);
    // The profile that is written comes from the stream, whatever this says.
    const { width: codedWidth, height: codedHeight } = this.#size;
    const decoderConfig = { codec: "avc1.42001f", codedWidth, codedHeight };
    return this.#source.add(packet, { decoderConfig });
  }
}
