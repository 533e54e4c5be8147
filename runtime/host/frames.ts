export interface Framing {
  headerBytes: number;
  /** Of the body that follows. It throws if that is too much. */
  lengthOf: (header: Buffer) => number;
  /** Where a body goes. Default: a new buffer for each. */
  roomFor?: (length: number) => Buffer;
}

/** Returns a function that takes a stream's chunks. Each header is overwritten by the next. */
export function frameReader(
  { headerBytes, lengthOf, roomFor = (length) => Buffer.allocUnsafe(length) }: Framing,
  receive: (body: Buffer, header: Buffer) => void,
): (chunk: Buffer) => void {
  const header = Buffer.alloc(headerBytes);
  let [part, filled]: [Buffer, number] = [header, 0];
  return (chunk) => {
    for (let at = 0; at < chunk.length || filled === part.length;) {
      const copied = chunk.copy(part, filled, at);
      at += copied;
      filled += copied;
      if (filled < part.length) return;
      const whole = part;
      [part, filled] = [whole === header ? roomFor(lengthOf(header)) : header, 0];
      if (whole !== header) receive(whole, header);
    }
  };
}
