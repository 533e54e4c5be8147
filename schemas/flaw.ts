import type { ErrorObject } from "ajv";

/** The first thing that a validator found wrong. It quotes no value, which may be a secret. */
export function firstFlaw(errors?: ErrorObject[] | null): string {
  const [problem] = errors ?? [];
  const surplus = (problem?.params.additionalProperty as string | undefined)?.slice(0, 40);
  const flaw = surplus === undefined ? (problem?.message ?? "") : `takes no \`${surplus}\``;
  return `${problem?.instancePath || "it"} ${flaw}.`;
}
