import { isFields, replaceFiles, type Fields } from "../../schemas/actions/definition.ts";
import type { Download, Upload } from "../../schemas/actions/files.ts";
import {
  actionLimits,
  ACTIONS_PATH,
  FILES_PATH,
  parseFileReference,
} from "../../schemas/actions/protocol.ts";
import { codeOf, DroidkilnError, messageOf, type ErrorReport } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, StreamName } from "../../schemas/generated/actions.ts";
import type { Caller } from "./caller.ts";
import { uncertainty } from "./deadline.ts";
import { downloadOf } from "./download.ts";
import { linesOf, textOf, type Bytes, type Outgoing, type Transport } from "./transport.ts";
import { deviceUnreachable } from "./unreachable.ts";
import { openUpload, setUploadsAside, type UrlOpener } from "./uploads.ts";

export interface HttpOptions {
  /** With no final slash. */
  url: string;
  headers: () => Record<string, string>;
  transport: Transport;
  /** Takes over the requests that carry no file and are answered at once, not as a stream. */
  shortTransport?: Transport;
  openUrl: UrlOpener;
}

type Name = ActionName | StreamName;

/** The request cannot have arrived. */
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

function parse(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export class HttpCaller implements Caller {
  readonly #options: HttpOptions;

  constructor(options: HttpOptions) {
    this.#options = options;
  }

  async call(name: ActionName, args: Fields, signal: AbortSignal): Promise<Fields> {
    const { effect, uploads } = actions[name];
    const attempt = (): Promise<Fields> =>
      this.#post(name, args, signal)
        .then((body) => this.#read(body))
        .catch((error: unknown) => Promise.reject(this.#explain(name, error)));
    const result = await attempt().catch((error: unknown) => {
      const mayRepeat = effect === "read" && !uploads && !signal.aborted;
      if (mayRepeat && codeOf(error) === "CONNECTION_LOST") return attempt();
      throw error;
    });
    return this.#withDownloads(name, result);
  }

  async *stream(name: StreamName, args: Fields, signal: AbortSignal): AsyncIterable<Fields> {
    try {
      for await (const line of linesOf(await this.#post(name, args, signal)))
        if (line) yield await this.#withDownloads(name, this.#answer(line));
    } catch (error) {
      throw this.#explain(name, error);
    }
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  async #post(name: Name, args: Fields, signal: AbortSignal): Promise<Bytes> {
    const post = (value: Fields, query = ""): Promise<Bytes> => {
      const headers = { "content-type": "application/json" };
      const body = JSON.stringify(value);
      const transport = actions[name].stream ? undefined : this.#options.shortTransport;
      const path = ACTIONS_PATH + name + query;
      return this.#send(path, { method: "POST", headers, body, signal }, transport);
    };
    const { uploads: hasUploads, arguments: schema } = actions[name];
    if (!hasUploads) return post(args);
    const { rest, uploads } = await setUploadsAside(schema, args);
    await this.#read(await post(rest, "?check"));
    const upload = (index: unknown): unknown => this.#upload(uploads[Number(index)] ?? "", signal);
    return post(await replaceFiles(schema, rest, "upload", upload));
  }

  async #upload(upload: Upload, signal: AbortSignal): Promise<unknown> {
    const { name, body } = await openUpload(upload, this.#options.openUrl, signal);
    const path = FILES_PATH + encodeURIComponent(name);
    const answer = await this.#send(path, { method: "PUT", headers: {}, body, signal });
    return (await this.#read(answer)).file;
  }

  #withDownloads(name: Name, result: Fields): Promise<Fields> {
    return replaceFiles(actions[name].result, result, "download", (reference): Download => {
      const file = parseFileReference(String(reference));
      if (!file) throw deviceUnreachable(this.#options.url, "its answer names no file.");
      return downloadOf(file.name, () => this.#download(name, String(reference)));
    });
  }

  async #download(name: Name, path: string): Promise<Bytes> {
    const explain = (error: unknown): Error => this.#explain(name, error);
    const signal = AbortSignal.timeout(actionLimits.transferMs);
    const body = await this.#send(path, { method: "GET", headers: {}, signal }).catch(
      (error: unknown) => Promise.reject(explain(error)),
    );
    return (async function* () {
      try {
        yield* body;
      } catch (error) {
        throw explain(error);
      }
    })();
  }

  async #send(
    path: string,
    request: Outgoing,
    transport = this.#options.transport,
  ): Promise<Bytes> {
    const { url } = this.#options;
    const headers = { ...this.#options.headers(), ...request.headers };
    const { status, body } = await transport(`${url}/${path}`, { ...request, headers });
    if (status !== 200) await this.#read(body, status);
    return body;
  }

  async #read(body: Bytes, status = 200): Promise<Fields> {
    return this.#answer(await textOf(body), status);
  }

  #answer(text: string, status = 200): Fields {
    const answer = parse(text);
    const { code, message = "", hint = "" } = (answer?.error ?? {}) as Partial<ErrorReport>;
    if (typeof code === "string") throw new DroidkilnError(code, message, hint);
    if (answer && status === 200) return answer;
    throw deviceUnreachable(this.#options.url, `something else does, with status ${status}.`);
  }

  #explain(name: Name, error: unknown): Error {
    const cause = (error as Error).cause ?? error;
    if (error instanceof DroidkilnError) return error;
    if (cause instanceof DroidkilnError) return cause;
    const { url } = this.#options;
    if (NEVER_SENT.test(codeOf(cause) ?? "")) return deviceUnreachable(url, cause);
    const message = `The connection to ${url} broke during ${name}: ${messageOf(cause)}`;
    return new DroidkilnError("CONNECTION_LOST", message, uncertainty(actions[name]));
  }
}
