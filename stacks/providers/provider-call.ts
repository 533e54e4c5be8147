// The program behind `declareCall`.
import { json } from "node:stream/consumers";
import { formatReport, reportOf } from "../../schemas/errors.ts";
import type { Call } from "./declare-call.ts";
import { loadProvider } from "./load.ts";
import type { ProviderDefinition } from "./provider.ts";

try {
  const { provider, resource, input } = (await json(process.stdin)) as Call;
  const { resources }: Pick<ProviderDefinition, "resources"> =
    provider === "fleet" ? await import("./fleet/member.ts") : await loadProvider(provider);
  const handler = resources?.[resource];
  if (!handler) throw new Error(`The provider ${provider} has no resource "${resource}".`);
  if (process.argv[2] === "delete") await handler.delete(input as never);
  else console.log(JSON.stringify((await handler.create(input as never)) ?? null));
} catch (error) {
  console.log(formatReport(reportOf(error)));
  process.exitCode = 2;
}
