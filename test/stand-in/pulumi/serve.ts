import * as grpc from "@grpc/grpc-js";

/** The SDK's generated stubs hand over and expect protobuf messages, each of its own class. */
type Handler = (request: never) => unknown;

/** Pulumi raises gRPC's limit to this on both sides. */
export const channelOptions = {
  "grpc.max_receive_message_length": 400 * 2 ** 20,
  // Go sends nothing for loopback to a proxy.
  "grpc.enable_http_proxy": 0,
};

/** Pulumi passes flags first and the engine's address last. */
export const engineAddress = process.argv.at(-1) ?? "";

/** Serves a plugin: prints its port, and answers "unimplemented" where it has no handler. */
export function serve(service: grpc.ServiceDefinition, handlers: Record<string, Handler>): void {
  if (process.argv.length === 2 || process.argv.includes("--version")) {
    return console.log("A stand-in for a Pulumi plugin, made for droidkiln's tests.");
  }
  const methods = Object.entries(handlers).map(([name, handler]) => {
    const method: grpc.handleUnaryCall<never, unknown> = async ({ request }, reply) => {
      try {
        reply(null, await handler(request));
      } catch (error) {
        reply({ code: grpc.status.UNKNOWN, details: (error as Error).message });
      }
    };
    return [name, method];
  });
  const server = new grpc.Server(channelOptions);
  server.addService(service, Object.fromEntries(methods));
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
  // The official plugins poll the engine's health, and end once it is gone.
  const engine = process.ppid;
  setInterval(() => process.ppid !== engine && process.exit(1), 1000);
}
