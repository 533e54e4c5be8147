import type { Inspection, InspectionRequest, SourceLocations } from "../../schemas/stages.ts";
import { BuildHost, type SshConnection } from "./build-host.ts";
import type { Exec } from "./exec.ts";
import { inspectRemote } from "./inspect-remote.ts";
import { SshLink } from "./ssh-link.ts";
import { resolveSsh, type SshArgs } from "./ssh-settings.ts";
import { putFile, sendSources } from "./transfer.ts";

/** Another Linux machine, which needs Node and the engine's programs. */
export class SshHost extends BuildHost {
  override readonly connection: SshConnection;
  override readonly roomHint: string;
  protected readonly exec: Exec;

  constructor(args: SshArgs) {
    super(args.home);
    this.connection = resolveSsh(args);
    this.roomHint = `Free some space on ${this.connection.host}, or name a folder on a larger disk there with --ssh-home.`;
    const link = new SshLink(this.connection);
    this.exec = (words, options) => link.exec(words, options);
  }

  protected look(request: InspectionRequest): Promise<Inspection> {
    return inspectRemote(this.exec, request);
  }

  protected putFile(from: string, to: string): Promise<void> {
    return putFile(this.exec, from, to, "700");
  }

  sendSources(sources: SourceLocations, uploadFolder: string): Promise<SourceLocations> {
    return sendSources(this.exec, sources, uploadFolder);
  }
}
