import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, rename } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { homeFolder } from "../../schemas/home.ts";
import type { Inspection, InspectionRequest, SourceLocations } from "../../schemas/stages.ts";
import { BuildHost } from "./build-host.ts";
import { INSPECT_BUNDLE } from "./bundles.ts";

/** This machine. */
export class LocalHost extends BuildHost {
  constructor(home = homeFolder()) {
    super(resolve(home));
  }

  /** In this process, because starting Node is slow for a build that has nothing to do. */
  protected async look(request: InspectionRequest): Promise<Inspection> {
    const { inspect } = (await import(pathToFileURL(INSPECT_BUNDLE).href)) as {
      inspect: (request: InspectionRequest) => Promise<Inspection>;
    };
    return inspect(request);
  }

  protected async putFile(from: string, to: string): Promise<void> {
    if (existsSync(to)) return;
    const draft = `${to}.${randomUUID()}`;
    await mkdir(dirname(to), { recursive: true, mode: 0o700 });
    await copyFile(from, draft);
    await rename(draft, to);
  }

  sendSources(sources: SourceLocations): Promise<SourceLocations> {
    return Promise.resolve(sources);
  }
}
