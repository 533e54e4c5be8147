export type Bytes = AsyncIterable<Uint8Array>;

export interface Outgoing {
  method: "GET" | "POST" | "PUT";
  headers: Record<string, string>;
  body?: string | Blob | Bytes;
  signal: AbortSignal;
}

/** Sends one HTTP request, once, and follows no redirect. */
export type Transport = (
  url: string,
  request: Outgoing,
) => Promise<{ status: number; body: Bytes }>;

/** Not every browser can iterate over a stream. */
export async function* chunksOf(stream: ReadableStream<Uint8Array> | null): Bytes {
  const reader = stream?.getReader();
  if (!reader) return;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

export async function* linesOf(bytes: Bytes): AsyncIterable<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of bytes) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + (lines[0] ?? "");
    rest = lines.pop() ?? "";
    yield* lines;
  }
  if (rest) yield rest;
}

/** Of a JSON answer, in which line ends mean nothing. */
export async function textOf(bytes: Bytes): Promise<string> {
  let text = "";
  for await (const line of linesOf(bytes)) text += line;
  return text;
}

export const fetchTransport: Transport = async (url, request) => {
  const response = await fetch(url, {
    ...request,
    // Node's fetch gives up after 5 minutes of silence, so the server is asked for signs of life.
    headers: { ...request.headers, prefer: "processing" },
    // With a window or redirects, fetch would keep a copy of the whole body.
    ...{ window: null, redirect: "error", duplex: "half" },
  } as RequestInit);
  return { status: response.status, body: chunksOf(response.body) };
};
