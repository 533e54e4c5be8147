// A stand-in for pulumi-language-nodejs. It follows sdk/nodejs/cmd/pulumi-language-nodejs/main.go
// of pulumi/pulumi 3.248.0, and starts the SDK's real runner. It has no synchronous invokes, and
// reports no required plugins, so the engine looks for each at its first use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb.js";
import language, { type RunRequest } from "@pulumi/pulumi/proto/language_pb.js";
import plugin from "@pulumi/pulumi/proto/plugin_pb.js";
import empty from "google-protobuf/google/protobuf/empty_pb.js";
import { split } from "shlex";
import { engineAddress, serve } from "./serve.ts";

const errorAlreadyShown = 32;
const cancelled = new AbortController();

function parseOptions(options: Record<string, unknown>) {
  const { typescript = true, nodeargs = "", ...others } = options;
  if (typeof typescript !== "boolean") throw new Error("typescript option must be a boolean");
  if (typeof nodeargs !== "string") throw new Error("nodeargs option must be a string");
  for (const name of Object.keys(others)) {
    throw new Error(`the stand-in language host does not implement the option ${name}`);
  }
  return { typescript, nodeargs: split(nodeargs) };
}

function runnerFlags(request: RunRequest): string[] {
  const info = request.getInfo()!;
  const values = {
    monitor: request.getMonitorAddress(),
    engine: engineAddress,
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd: info.getProgramDirectory(),
    parallel: String(request.getParallel()),
  };
  return [
    ...Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}`, value] : [])),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    info.getEntryPoint(),
    ...request.getArgsList(),
  ];
}

async function run(request: RunRequest) {
  if (request.getAttachDebugger()) throw new Error("the stand-in language host has no debugger");
  const info = request.getInfo()!;
  const { typescript, nodeargs } = parseOptions(info.getOptions()?.toJavaScript() ?? {});
  const fromProgram = createRequire(join(info.getProgramDirectory(), "/"));
  const runner = fromProgram.resolve("@pulumi/pulumi/cmd/run");
  const config = request
    .getConfigMap()
    .toArray()
    .map(([key, value]) => [key.replace(":", ":config:"), value]);
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(config)),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    ...(typescript && { PULUMI_NODEJS_TYPESCRIPT: "true" }),
  };
  const args = [...nodeargs, runner, ...runnerFlags(request)];
  const program = spawn("node", args, { env, stdio: ["ignore", "inherit", "inherit"] });
  cancelled.signal.addEventListener("abort", () => {
    program.kill("SIGINT");
    setTimeout(() => program.kill("SIGKILL"), 5000);
  });
  const [status] = await once(program, "exit");
  const response = new language.RunResponse();
  if (status === 0) return response;
  if (status === errorAlreadyShown) return response.setBail(true);
  return response.setError(`Program exited with non-zero exit code: ${status ?? -1}`);
}

serve(LanguageRuntimeService, {
  getPluginInfo: () => new plugin.PluginInfo(),
  getRequiredPackages: () => new language.GetRequiredPackagesResponse(),
  run,
  cancel() {
    cancelled.abort();
    return new empty.Empty();
  },
});
