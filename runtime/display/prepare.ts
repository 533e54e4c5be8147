import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { remove } from "../host/files.ts";
import type { ServicePlan } from "./services.ts";

const ANY_FAMILY = 0xffff;

/** One entry, for any host and display: a family, then four fields that each start with their length. */
function newAuthority(): Buffer {
  const short = (value: number): Buffer => Buffer.from([value >> 8, value & 0xff]);
  const fields = ["", "", "MIT-MAGIC-COOKIE-1", randomBytes(16)].map((field) => Buffer.from(field));
  return Buffer.concat([
    short(ANY_FAMILY),
    ...fields.flatMap((field) => [short(field.length), field]),
  ]);
}

/** Runs before any of the services, under whichever supervisor. */
export async function prepareServices({ authorityFile, staleFiles }: ServicePlan): Promise<void> {
  await Promise.all(staleFiles.map(remove));
  if (authorityFile) await writeFile(authorityFile, newAuthority(), { mode: 0o600 });
}
