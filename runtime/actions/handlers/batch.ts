import { DroidkilnError, reportOf } from "../../../schemas/errors.ts";
import type { ActionName } from "../../../schemas/generated/actions.ts";
import { present } from "../../client/present.ts";
import type { Handler } from "../context.ts";

export const batch: Handler<"batch"> = async ({ steps }, { step, signal }) => {
  const results: Record<string, unknown>[] = [];
  const lines: string[] = [];
  for (const [index, { action, arguments: args = {} }] of steps.entries()) {
    const name = action as ActionName;
    signal.throwIfAborted();
    const result: Record<string, unknown> = {
      ...(await step(name, args).catch((error: unknown) => {
        const { code, message, hint } = reportOf(error);
        const earlier = index > 0 ? `\nThese steps were done:\n${lines.join("\n")}` : "";
        throw new DroidkilnError(
          code,
          `Step ${index + 1} (${name}) failed: ${message}${earlier}`,
          hint,
        );
      })),
    };
    results.push(result);
    lines.push(`${index + 1}. ${name}: ${present(name, args, result).text}`);
  }
  return { text: lines.join("\n"), results };
};
