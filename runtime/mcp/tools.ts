import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import type { ActionDefinition, Fields } from "../../schemas/actions/definition.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Caller } from "../client/caller.ts";
import type { StreamName } from "../../schemas/generated/actions.ts";
import { present, type Presentation } from "../client/present.ts";
import { toolSchema } from "../client/tools.ts";

/** A tool answers once, so a stream is followed for a while. */
const FOLLOW = { type: "integer", minimum: 1, maximum: 600_000, default: 5000 };
const MOST_FOLLOWED = 200;

export function toolOf(name: string, action: ActionDefinition, uploadHint?: string): Tool {
  const { description, effect, stream } = action;
  const inputSchema = toolSchema(action.arguments, uploadHint) as Tool["inputSchema"];
  if (stream) inputSchema.properties = { ...inputSchema.properties, followMs: FOLLOW };
  // A batch may hold any step.
  const destructiveHint = effect === "destructive" || name === "batch";
  const annotations = effect === "read" ? { readOnlyHint: true } : { destructiveHint };
  return { name, description, inputSchema, annotations };
}

/** As in `push(file, path)`, for an agent whose list of tools is fixed at the start. */
export function signatureOf({ name, description = "", inputSchema }: Tool): string {
  const { properties = {}, required = [] } = inputSchema;
  const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
  return `${name}(${names.join(", ")}): ${description}`;
}

export function resultOf({
  text,
  images = [],
}: Pick<Presentation, "text"> & Partial<Presentation>): CallToolResult {
  const pictures = images.map((image) => ({ type: "image" as const, ...image }));
  return { content: [{ type: "text", text: text || "(nothing)" }, ...pictures] };
}

export async function follow(
  caller: Pick<Caller, "stream">,
  name: StreamName,
  { followMs = FOLLOW.default, ...args }: Fields,
  cancelled: AbortSignal,
): Promise<Presentation> {
  const ms = Number.isInteger(followMs) ? Number(followMs) : 0;
  if (ms < FOLLOW.minimum || ms > FOLLOW.maximum) {
    const message = `${name}: \`followMs\` must be from ${FOLLOW.minimum} to ${FOLLOW.maximum}.`;
    throw new DroidkilnError("BAD_ARGUMENTS", message, "It says how long to listen.");
  }
  const over = new AbortController();
  const timer = setTimeout(() => over.abort(), ms);
  const signal = AbortSignal.any([cancelled, over.signal]);
  const parts: Presentation[] = [];
  try {
    for await (const result of caller.stream(name, args, signal)) {
      if (parts.push(present(name, args, result)) < MOST_FOLLOWED) continue;
      parts.push({ text: `(Stopped after ${MOST_FOLLOWED} results.)`, images: [] });
      break;
    }
  } catch (error) {
    if (!over.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
  const text = parts.map((part) => part.text.trimEnd()).join("\n");
  return { text, images: parts.flatMap((part) => part.images) };
}
