// Files as a client's user sees them.

/** A path on the caller's machine, an http(s) URL that the caller fetches, or the content. */
export type Upload = string | URL | Blob | Uint8Array;

/** A file that an action made. It can be read once. */
export interface Download {
  name: string;
  stream(): Promise<ReadableStream<Uint8Array>>;
  bytes(): Promise<Uint8Array>;
  /** Streams it to a path on the caller's machine. The file appears whole or not at all. */
  save(path: string, options?: { overwrite?: boolean }): Promise<void>;
}
