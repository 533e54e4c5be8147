import type { Client, Metadata } from "@grpc/grpc-js";
import type { MethodDefinition } from "@grpc/proto-loader";
import { MIB } from "../../../schemas/sizes.ts";

const SERVICE = "/android.emulation.control.EmulatorController";
const CALL_TIMEOUT_MS = 20_000;
const SHUTDOWN = 5;
const FORMATS = { png: 0, rgba: 1 };
const KEY_EVENTS = { down: 0, up: 1, press: 2 };
const FULL_PRESSURE = 1024;

const int = (id: number): { id: number; type: string } => ({ id, type: "int32" });
const rpc = (
  requestType: string,
  responseType = "Empty",
): { requestType: string; responseType: string; comment: string } => ({
  requestType,
  responseType,
  comment: "",
});

/** The few fields that we use of emulator_controller.proto, by their numbers there. */
const messages = {
  nested: {
    ImageFormat: { fields: { format: int(1), width: int(3), height: int(4) } },
    Image: { fields: { format: { id: 1, type: "ImageFormat" }, image: { id: 4, type: "bytes" } } },
    Touch: { fields: { x: int(1), y: int(2), pressure: int(4) } },
    TouchEvent: { fields: { touches: { id: 1, type: "Touch", rule: "repeated" } } },
    KeyboardEvent: { fields: { eventType: int(2), key: { id: 4, type: "string" } } },
    ClipData: { fields: { text: { id: 1, type: "string" } } },
    VmRunState: { fields: { state: int(1) } },
    Empty: { fields: {} },
    Controller: {
      methods: {
        getScreenshot: rpc("ImageFormat", "Image"),
        sendTouch: rpc("TouchEvent"),
        sendKey: rpc("KeyboardEvent"),
        getClipboard: rpc("Empty", "ClipData"),
        setClipboard: rpc("ClipData"),
        setVmState: rpc("VmRunState"),
      },
    },
  },
};

type Method = keyof typeof messages.nested.Controller.methods;

interface Channel {
  client: Client;
  metadata: Metadata;
  methods: Record<Method, MethodDefinition<object, object>>;
}

interface Size {
  width: number;
  height: number;
}

/** The emulator's gRPC service, on loopback. An idle channel does not keep the process alive. */
export class Controller {
  readonly #port: number;
  readonly #token: string;
  #channel: Promise<Channel> | undefined;

  constructor(port: number, token: string) {
    this.#port = port;
    this.#token = token;
  }

  /** A PNG at full size. */
  async screenshot(): Promise<Buffer> {
    return (await this.picture("png")).data;
  }

  /** The emulator scales it to fit `within`. Rows run from the top. */
  async picture(format: keyof typeof FORMATS, within?: Size): Promise<Size & { data: Buffer }> {
    const reply = (await this.#call("getScreenshot", { format: FORMATS[format], ...within })) as {
      image?: Buffer;
      format?: Partial<Size>;
    };
    if (!reply.image?.length) throw new Error("The emulator's display is off.");
    return {
      width: reply.format?.width ?? 0,
      height: reply.format?.height ?? 0,
      data: reply.image,
    };
  }

  /** In the panel's own pixels, however Android has turned or scaled its screen. */
  async touch({ x, y }: { x: number; y: number }, isDown: boolean): Promise<void> {
    await this.#call("sendTouch", { touches: [{ x, y, pressure: isDown ? FULL_PRESSURE : 0 }] });
  }

  /** `key` is a W3C key value. */
  async key(key: string, event: keyof typeof KEY_EVENTS): Promise<void> {
    await this.#call("sendKey", { key, eventType: KEY_EVENTS[event] });
  }

  async readClipboard(): Promise<string> {
    return ((await this.#call("getClipboard", {})) as { text?: string }).text ?? "";
  }

  async writeClipboard(text: string): Promise<void> {
    await this.#call("setClipboard", { text });
  }

  /** Like closing its window: the disks are flushed, but Android is not told. */
  async shutDown(): Promise<void> {
    await this.#call("setVmState", { state: SHUTDOWN });
  }

  /** A later call opens a new channel. */
  close(): void {
    this.#channel?.then(({ client }) => client.close()).catch(() => undefined);
    this.#channel = undefined;
  }

  async #open(): Promise<Channel> {
    // Loaded late, because most commands never need them.
    const { Client, credentials, Metadata } = await import("@grpc/grpc-js");
    const { fromJSON } = await import("@grpc/proto-loader");
    const client = new Client(`127.0.0.1:${this.#port}`, credentials.createInsecure(), {
      // The token must not go through the user's proxy.
      "grpc.enable_http_proxy": 0,
      "grpc.max_receive_message_length": 256 * MIB,
      // Input must never be sent twice.
      "grpc.enable_retries": 0,
      "grpc.enable_channelz": 0,
      // A shared connection would bring its back-off into a new channel.
      "grpc.use_local_subchannel_pool": 1,
    });
    const metadata = new Metadata();
    metadata.set("authorization", `Bearer ${this.#token}`);
    return { client, metadata, methods: fromJSON(messages).Controller as Channel["methods"] };
  }

  async #call(name: Method, request: object): Promise<unknown> {
    const { client, metadata, methods } = await (this.#channel ??= this.#open());
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        `${SERVICE}/${name}`,
        methods[name].requestSerialize,
        methods[name].responseDeserialize,
        request,
        metadata,
        { deadline: Date.now() + CALL_TIMEOUT_MS },
        (error, response) => (error ? reject(error) : resolve(response)),
      );
    }).catch((error: unknown) => {
      this.close();
      throw error;
    });
  }
}
