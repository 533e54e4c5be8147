import type { EngineEvent } from "@pulumi/pulumi/automation/index.js";
import { DroidkilnError, messageOf, parseReport } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { StatusLine } from "../cli/status-line.ts";

export interface StageProgress {
  stage: string;
  status: "cached" | "pending" | "ran" | "failed";
  /** Why it runs. */
  reason?: string;
  seconds?: number;
}

const NAME_WIDTH = 16;

export type ProgressLine = Pick<StatusLine, "update" | "keep" | "clear">;

/** A stage is named image-STAGE. Its command's name may go on with a token. */
function stageOf(urn = ""): { name: string; isCommand: boolean } | undefined {
  // On a VM, this one only starts the stage, and the next follows it.
  if (urn.endsWith("-start")) return undefined;
  const [, name] = /::image-(.+?)(-[0-9a-f]{8}|-kept)?$/.exec(urn) ?? [];
  return name ? { name, isCommand: urn.includes(":Command::") } : undefined;
}

/** Automation API gives a command line, its output, and then both again. */
function withoutWrapping(message: string): string {
  return / stderr: Command failed .*\n([^]*?)\n err\?: /.exec(message)?.[1] ?? message;
}

/** Turns Pulumi's events into a line for each stage. */
export class BuildProgress {
  /** What the program or a stage gave as the cause of a failure. */
  #failure: DroidkilnError | undefined;
  /** Pulumi's own error messages. */
  readonly #errors: string[] = [];
  readonly #stages = new Map<string, StageProgress>();
  readonly #startedAt = new Map<string, number>();
  readonly #failing = new Set<string>();
  readonly #line: ProgressLine;

  constructor(line: ProgressLine = new StatusLine()) {
    this.#line = line;
  }

  get stages(): StageProgress[] {
    return [...this.#stages.values()];
  }

  readonly onEvent = ({
    diagnosticEvent,
    resourcePreEvent,
    resOutputsEvent,
    resOpFailedEvent,
  }: EngineEvent): void => {
    if (diagnosticEvent) this.#onMessage(diagnosticEvent);
    const { metadata, planning } = resourcePreEvent ??
      resOutputsEvent ?? { ...resOpFailedEvent, planning: false };
    const stage = stageOf(metadata?.urn);
    if (!stage?.isCommand || metadata?.op === "delete") return;
    const progress = this.#progressOf(stage.name);
    if (resourcePreEvent) {
      this.#startedAt.set(stage.name, performance.now());
      if (progress.status === "cached") this.#line.keep(this.#format(stage.name, "cached"));
    } else if (!planning && progress.status === "pending") {
      const elapsed = performance.now() - (this.#startedAt.get(stage.name) ?? 0);
      Object.assign(progress, {
        status: resOutputsEvent ? "ran" : "failed",
        seconds: Math.round(elapsed) / 1000,
      });
      this.#line.keep(
        this.#format(
          stage.name,
          `${resOutputsEvent ? "done in" : "failed after"} ${formatDuration(elapsed)}`,
        ),
      );
    }
  };

  end(): void {
    this.#line.clear();
  }

  /** The cause of what Automation API threw. */
  explain(error: unknown): DroidkilnError {
    if (error instanceof DroidkilnError) return error;
    const details = this.#errors.join("\n") || withoutWrapping(messageOf(error));
    return (
      this.#failure ??
      parseReport(details) ??
      new DroidkilnError(
        "PULUMI_FAILED",
        `Pulumi failed: ${details.slice(-3000)}`,
        "`droidkiln doctor` checks Pulumi, its plugin and its stacks.",
      )
    );
  }

  #onMessage({
    urn,
    message,
    severity,
    ephemeral,
  }: NonNullable<EngineEvent["diagnosticEvent"]>): void {
    const text = message.trim();
    if (severity === "error") {
      this.#failure ??= parseReport(text) ?? parseReport(`error: ${text}`);
      this.#errors.push(text);
      return;
    }
    const stage = stageOf(urn);
    if (!stage) return;
    const [, reason] = /^will run: (.*)/.exec(text) ?? [];
    if (reason && !stage.isCommand) {
      Object.assign(this.#progressOf(stage.name), { status: "pending", reason });
      this.#line.keep(this.#format(stage.name, text));
    } else if (severity === "warning" && !stage.isCommand) {
      this.#line.keep(text.replace(/^warning: /, ""));
    } else if (ephemeral && this.#isProgress(stage.name, text)) {
      this.#line.update(this.#format(stage.name, text));
    }
  }

  /** A stage's last words, on success or failure, are shown in our own way. */
  #isProgress(name: string, text: string): boolean {
    if (text.startsWith("error: ")) this.#failing.add(name);
    if (this.#failing.has(name)) return false;
    return this.#stages.get(name)?.status === "pending" && !/^(done in |cached$|\{")/.test(text);
  }

  #progressOf(stage: string): StageProgress {
    const progress = this.#stages.get(stage) ?? { stage, status: "cached" };
    this.#stages.set(stage, progress);
    return progress;
  }

  #format(name: string, text: string): string {
    return name.padEnd(NAME_WIDTH) + text;
  }
}
