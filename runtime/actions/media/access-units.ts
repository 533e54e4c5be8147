const START_CODE = Buffer.of(0, 0, 1);
const [SLICE, KEY_SLICE] = [1, 5];

/** All the bytes of one H.264 picture. */
export interface AccessUnit {
  data: Buffer;
  isKey: boolean;
  /** When its first slice arrived. */
  atMs: number;
}

/** Cuts an H.264 stream into pictures. One is known to be whole only when the next begins. */
export class AccessUnits {
  #bytes = Buffer.alloc(0);
  #searched = 0;
  #slice: Omit<AccessUnit, "data"> | undefined;

  get hasPicture(): boolean {
    return this.#slice !== undefined;
  }

  add(chunk: Uint8Array, atMs: number): AccessUnit[] {
    const whole: AccessUnit[] = [];
    this.#bytes = Buffer.concat([this.#bytes, chunk]);
    for (;;) {
      let at = this.#bytes.indexOf(START_CODE, this.#searched);
      const [header, next] = at < 0 ? [] : this.#bytes.subarray(at + 3, at + 5);
      if (header === undefined || next === undefined) {
        this.#searched = at < 0 ? Math.max(this.#searched, this.#bytes.length - 2) : at;
        return whole;
      }
      const type = header & 0x1f;
      const isSlice = type === SLICE || type === KEY_SLICE;
      // A picture's first slice starts at macroblock 0, which is one set bit. Types 6 to 9 precede it.
      const opensPicture = isSlice ? next >= 0x80 : type >= 6 && type <= 9;
      if (opensPicture && this.#slice) {
        const end = this.#bytes[at - 1] === 0 ? at - 1 : at;
        whole.push({ ...this.#slice, data: this.#bytes.subarray(0, end) });
        [this.#bytes, this.#slice, at] = [this.#bytes.subarray(end), undefined, at - end];
      }
      if (isSlice) this.#slice ??= { isKey: type === KEY_SLICE, atMs };
      this.#searched = at + 3;
    }
  }

  /** The last picture, once the stream has ended. */
  rest(): AccessUnit[] {
    return this.#slice ? [{ ...this.#slice, data: this.#bytes }] : [];
  }
}
