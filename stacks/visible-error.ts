import * as pulumi from "@pulumi/pulumi";
import { formatReport, reportOf } from "../schemas/errors.ts";

const converted = new WeakMap<object, pulumi.RunError>();

/** An error that Pulumi shows once, as a message and a hint. */
export function visibleError(error: unknown): pulumi.RunError {
  if (pulumi.RunError.isInstance(error)) return error;
  const cause = error instanceof Error ? error : new Error(String(error));
  const known = converted.get(cause);
  if (known) return known;
  const details = process.env.DROIDKILN_DEBUG ? `\n${cause.stack ?? ""}` : "";
  // Pulumi supplies the word "error" itself.
  const visible = new pulumi.RunError(
    formatReport(reportOf(cause)).replace(/^error: /, "") + details,
  );
  // Pulumi's runner takes half a minute to print a source-mapped stack on Node 20.
  visible.stack = undefined;
  // If an input fails, the SDK would put "error serializing property" before the message, once for each.
  const { message } = visible;
  Object.defineProperty(visible, "message", { get: () => message, set: () => undefined });
  converted.set(cause, visible);
  return visible;
}

/** For `catch`, on a promise that becomes an input or an output. */
export function throwVisibly(error: unknown): never {
  throw visibleError(error);
}
