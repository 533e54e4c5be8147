import type { MethodDefinition } from "@grpc/proto-loader";
import { MIB } from "../../../schemas/sizes.ts";

const SERVICE = "/android.emulation.control.EmulatorController";
const CALL_TIMEOUT_MS = 20_000;
const SHUTDOWN = 5;

/** The few fields that we use of emulator_controller.proto, by their numbers there. */
const messages = {
  nested: {
    // Left empty, it asks for a PNG at full size.
    ImageFormat: { fields: {} },
    Image: { fields: { image: { id: 4, type: "bytes" } } },
    VmRunState: { fields: { state: { id: 1, type: "int32" } } },
    Empty: { fields: {} },
    Controller: {
      methods: {
        getScreenshot: { requestType: "ImageFormat", responseType: "Image", comment: "" },
        setVmState: { requestType: "VmRunState", responseType: "Empty", comment: "" },
      },
    },
  },
};

type Method = keyof typeof messages.nested.Controller.methods;

/** The emulator's gRPC service, on loopback. */
export class Controller {
  readonly #port: number;
  readonly #token: string;

  constructor(port: number, token: string) {
    this.#port = port;
    this.#token = token;
  }

  async screenshot(): Promise<Buffer> {
    const { image } = (await this.#call("getScreenshot", {})) as { image?: Buffer };
    if (!image?.length) throw new Error("The emulator's display is off.");
    return image;
  }

  /** Like closing its window: the disks are flushed, but Android is not told. */
  async shutDown(): Promise<void> {
    await this.#call("setVmState", { state: SHUTDOWN });
  }

  async #call(name: Method, request: object): Promise<unknown> {
    // Loaded late, because most commands never need them.
    const { Client, credentials, Metadata } = await import("@grpc/grpc-js");
    const { fromJSON } = await import("@grpc/proto-loader");
    const method = (
      fromJSON(messages).Controller as Record<Method, MethodDefinition<object, object>>
    )[name];
    const client = new Client(`127.0.0.1:${this.#port}`, credentials.createInsecure(), {
      // The token must not go through the user's proxy.
      "grpc.enable_http_proxy": 0,
      "grpc.max_receive_message_length": 256 * MIB,
    });
    const metadata = new Metadata();
    metadata.set("authorization", `Bearer ${this.#token}`);
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        `${SERVICE}/${name}`,
        method.requestSerialize,
        method.responseDeserialize,
        request,
        metadata,
        { deadline: Date.now() + CALL_TIMEOUT_MS },
        (error, response) => (error ? reject(error) : resolve(response)),
      );
    }).finally(() => client.close());
  }
}
