// A stand-in for pulumi-resource-command. Its lifecycle follows commandController.go of
// pulumi-command 1.2.1, and infer/resource.go and middleware/cancel of pulumi-go-provider 1.3.0.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import engine from "@pulumi/pulumi/proto/engine_pb.js";
import plugin from "@pulumi/pulumi/proto/plugin_pb.js";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import rpc from "@pulumi/pulumi/proto/provider_pb.js";
import empty from "google-protobuf/google/protobuf/empty_pb.js";
import struct, {
  type JavaScriptValue,
  type Struct,
} from "google-protobuf/google/protobuf/struct_pb.js";
import { checkInputs, type CommandState } from "./command-inputs.ts";
import { runLocal } from "./command-local.ts";
import type { Output } from "./command-output.ts";
import { runRemote } from "./command-remote.ts";
import { changes, containsUnknown, reveal, unknown, type Properties } from "./properties.ts";
import { channelOptions, engineAddress, serve } from "./serve.ts";

const cancelled = new AbortController();
const unknownOutput = { stdout: unknown, stderr: unknown };
let engineClient: EngineClient | undefined;

const read = (properties?: Struct): Properties => properties?.toJavaScript() ?? {};
const write = (properties: Properties) =>
  struct.Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);

function log(urn: string, message: string, ephemeral: boolean): Promise<unknown> {
  const client = (engineClient ??= new EngineClient(
    engineAddress,
    credentials.createInsecure(),
    channelOptions,
  ));
  const severity = ephemeral ? engine.LogSeverity.INFO : engine.LogSeverity.WARNING;
  const request = new engine.LogRequest().setUrn(urn).setMessage(message);
  request.setSeverity(severity).setEphemeral(ephemeral);
  return new Promise((resolve) => client.log(request, resolve));
}

/** Runs the first of `scripts` that the command has. With none, its output stays as it was. */
async function execute(
  request: { getUrn(): string; getTimeout(): number },
  properties: Properties,
  scripts: ("create" | "update" | "delete")[],
): Promise<Partial<Output>> {
  const state = reveal(properties) as CommandState;
  const script = scripts.map((name) => state[name]).find((text) => typeof text === "string");
  if (script === undefined) return {};
  const seconds = request.getTimeout();
  const deadline = new AbortController();
  const timer = seconds ? setTimeout(() => deadline.abort(), seconds * 1000) : undefined;
  let logged: Promise<unknown> = Promise.resolve();
  const logger = (ephemeral: boolean) => (message: string) => {
    logged = logged.then(() => log(request.getUrn(), message, ephemeral));
  };
  const signal = AbortSignal.any([cancelled.signal, deadline.signal]);
  const step = { script, state, signal, status: logger(true), warn: logger(false) };
  try {
    return await (state.connection ? runRemote(step, state.connection) : runLocal(step));
  } finally {
    clearTimeout(timer);
    await logged;
  }
}

function check(request: rpc.CheckRequest) {
  const failures = checkInputs(request.getType(), read(request.getNews())).map(([path, reason]) =>
    new rpc.CheckFailure().setProperty(path).setReason(reason),
  );
  return new rpc.CheckResponse().setInputs(request.getNews()).setFailuresList(failures);
}

/** A changed entry of `triggers` is only an update here. The SDK's options make it a replacement. */
function diff(request: rpc.DiffRequest) {
  const found = changes(read(request.getOldInputs()), read(request.getNews()));
  const { DIFF_SOME, DIFF_NONE } = rpc.DiffResponse.DiffChanges;
  const response = new rpc.DiffResponse().setHasdetaileddiff(true);
  for (const [path, kind] of found) {
    const replaces = path === "triggers";
    const name = replaces ? (`${kind}_REPLACE` as const) : kind;
    const change = new rpc.PropertyDiff().setKind(rpc.PropertyDiff.Kind[name]);
    response.getDetaileddiffMap().set(path, change);
    response.addDiffs(path);
    if (replaces) response.addReplaces(path);
  }
  return response.setChanges(found.length > 0 ? DIFF_SOME : DIFF_NONE);
}

async function create(request: rpc.CreateRequest) {
  const inputs = read(request.getProperties());
  const output = request.getPreview() ? unknownOutput : await execute(request, inputs, ["create"]);
  return new rpc.CreateResponse()
    .setId(request.getName() + randomBytes(4).toString("hex"))
    .setProperties(write({ ...inputs, stdout: "", stderr: "", ...output }));
}

async function update(request: rpc.UpdateRequest) {
  const [olds, news] = [read(request.getOlds()), read(request.getNews())];
  const state = { ...news, stdout: reveal(olds.stdout), stderr: reveal(olds.stderr) };
  // In a preview, an input that is merely added leaves the old output known.
  const changed = Object.keys(olds).some(
    (key) => !(key in unknownOutput) && !isDeepStrictEqual(reveal(olds[key]), reveal(news[key])),
  );
  const previewed = changed || containsUnknown(news) ? unknownOutput : {};
  const output = request.getPreview()
    ? previewed
    : await execute(request, state, ["update", "create"]);
  return new rpc.UpdateResponse().setProperties(write({ ...state, ...output }));
}

serve(ResourceProviderService, {
  getPluginInfo: () => new plugin.PluginInfo().setVersion("1.2.1"),
  configure: () => new rpc.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true),
  check,
  diff,
  create,
  update,
  read: (request: rpc.ReadRequest) =>
    new rpc.ReadResponse()
      .setId(request.getId())
      .setProperties(request.getProperties())
      .setInputs(request.getInputs()),
  async delete(request: rpc.DeleteRequest) {
    await execute(request, read(request.getProperties()), ["delete"]);
    return new empty.Empty();
  },
  cancel() {
    cancelled.abort();
    return new empty.Empty();
  },
});
