import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { followMessages, LARGEST_MESSAGE, WINDOW_BYTES, type Receiver } from "./message-stream.ts";
import { loadMethods, SERVICE, type Method, type Methods } from "./protocol.ts";

const CALL_TIMEOUT_MS = 20_000;

/** Where an emulator's gRPC service is, on loopback. */
export interface Endpoint {
  port: number;
  token?: string;
  /** The emulator's own emulator_controller.proto. */
  protoFile?: string;
  /** Amazon's fork, which runs no Android. */
  isVega?: boolean;
}

/** One connection. While idle it does not keep the process alive. */
export class Channel {
  readonly isVega: boolean;
  readonly #client: Client;
  readonly #metadata: Metadata;
  readonly #methods: Methods;
  readonly #endpoint: Endpoint;

  private constructor(endpoint: Endpoint, client: Client, metadata: Metadata, methods: Methods) {
    this.isVega = endpoint.isVega ?? false;
    this.#endpoint = endpoint;
    this.#client = client;
    this.#metadata = metadata;
    this.#methods = methods;
  }

  static async open(endpoint: Endpoint): Promise<Channel> {
    const methods = await loadMethods(endpoint.protoFile);
    const client = new Client(`127.0.0.1:${endpoint.port}`, credentials.createInsecure(), {
      // The token must not go through the user's proxy.
      "grpc.enable_http_proxy": 0,
      "grpc.max_receive_message_length": LARGEST_MESSAGE,
      "grpc-node.flow_control_window": WINDOW_BYTES,
      // Input must never be sent twice.
      "grpc.enable_retries": 0,
      "grpc.enable_channelz": 0,
      // A shared connection would bring its back-off into a new channel.
      "grpc.use_local_subchannel_pool": 1,
    });
    const metadata = new Metadata();
    if (endpoint.token) metadata.set("authorization", `Bearer ${endpoint.token}`);
    return new Channel(endpoint, client, metadata, methods);
  }

  call(name: Method, request: object): Promise<unknown> {
    const { requestSerialize, responseDeserialize } = this.#methods[name];
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(
        `/${SERVICE}/${name}`,
        requestSerialize,
        responseDeserialize,
        request,
        this.#metadata,
        { deadline: Date.now() + CALL_TIMEOUT_MS },
        (error, response) => (error ? reject(this.#withoutToken(error)) : resolve(response)),
      );
    });
  }

  /** On a connection of its own, so that no key waits behind a picture. */
  async follow(
    name: Method,
    request: object,
    signal: AbortSignal,
    receive: Receiver<never>,
  ): Promise<void> {
    const { requestSerialize, responseDeserialize } = this.#methods[name];
    const call = {
      ...this.#endpoint,
      path: `/${SERVICE}/${name}`,
      request: requestSerialize(request),
    };
    await followMessages(call, signal, (message) =>
      receive(responseDeserialize(message) as never),
    ).catch((error: unknown) => Promise.reject(this.#withoutToken(error as Error)));
  }

  close(): void {
    this.#client.close();
  }

  /** The emulator quotes a token that it refuses. */
  #withoutToken(error: Error & { code?: unknown }): Error {
    const { token } = this.#endpoint;
    if (!token || !error.message.includes(token)) return error;
    const message = error.message.replaceAll(token, "(hidden)");
    return Object.assign(new Error(message), { code: error.code });
  }
}
