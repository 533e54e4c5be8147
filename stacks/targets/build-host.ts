import { join, quote } from "shlex";
import type { Inspection, InspectionRequest, SourceLocations } from "../../schemas/stages.ts";
import { nameByContent, RUNTIME_BUNDLE } from "./bundles.ts";

/** How `@pulumi/command` reaches a host. Without one, commands run on this machine. */
export interface SshConnection {
  host: string;
  port: number;
  user: string;
  /** In authorized_keys format. Any other key is refused. */
  hostKey: string;
  privateKey?: string;
  privateKeyPassword?: string;
  agentSocketPath?: string;
}

export interface CommandLines {
  create: string;
  delete?: string;
  /** `create` only starts the stage. These words, run as root on the host, follow it to its end. */
  follow?: string[];
}

export interface FollowRequest {
  connection: SshConnection;
  words: string[];
  request: unknown;
}

/** Where stages run. */
export abstract class BuildHost {
  readonly runtimeName = nameByContent(RUNTIME_BUNDLE);
  /** Set for a VM that exists only for this build. */
  readonly throwaway?: boolean;
  /** Set for a host that is reached over SSH. */
  connection?: SshConnection;
  /** What to do about a full disk there, if the usual hint does not apply. */
  readonly roomHint?: string;
  /** Chooses among the runtime's ways to run a stage. */
  protected readonly commandPrefix: string = "";
  readonly #home: string | undefined;
  #batch: { request: InspectionRequest; answer: Promise<Inspection> } | undefined;
  #runtimeInstalled: Promise<void> | undefined;

  /** `home` defaults to the host's own DROIDKILN_HOME. */
  constructor(home?: string) {
    this.#home = home;
  }

  /** Says which outputs are whole there, and who claims them. */
  protected abstract look(request: InspectionRequest): Promise<Inspection>;

  /** Copies a file of this machine to the host, whole or not at all. Skips one that is there. */
  protected abstract putFile(from: string, to: string): Promise<void>;

  /** Makes this machine's files reachable for a stage, and says where they are then. */
  abstract sendSources(sources: SourceLocations, uploadFolder: string): Promise<SourceLocations>;

  /** Shell lines that run a stage and release it. Each reads its request from stdin. */
  commandLines(home: string): CommandLines {
    const runtime = this.runtimePath(home);
    // With exec, a cancelled step ends the runtime itself, and so its engine.
    const run = (command: string): string =>
      `exec ${join(["node", runtime, this.commandPrefix + command, home])}`;
    // If the runtime is gone, so is the home, and nothing is left to release.
    return { create: run("stage"), delete: `test ! -e ${quote(runtime)} || ${run("release")}` };
  }

  /** Where an output is, as a user would name it. */
  locate(home: string, output: string): string {
    return `${home}/${output}`;
  }

  runtimePath(home: string): string {
    return `${home}/runtime/${this.runtimeName}`;
  }

  installRuntime(home: string): Promise<void> {
    return (this.#runtimeInstalled ??= this.putFile(RUNTIME_BUNDLE, this.runtimePath(home)));
  }

  /** Changes nothing on the host. Stages that are declared together share one look. */
  inspect(output: string, owner: string): Promise<Inspection> {
    if (!this.#batch) {
      const request: InspectionRequest = { home: this.#home, outputs: [], owners: [] };
      const answer = Promise.resolve().then(() => {
        this.#batch = undefined;
        return this.look(request);
      });
      this.#batch = { request, answer };
    }
    this.#batch.request.outputs.push(output);
    this.#batch.request.owners.push(owner);
    return this.#batch.answer;
  }
}
