import { randomBytes } from "node:crypto";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { requireToken } from "../../schemas/token.ts";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export async function readToken(file: string): Promise<string> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw new DroidkilnError(
      "TOKEN_INVALID",
      `The token cannot be read: ${messageOf(error)}`,
      "Check that path and its owner. A server writes its token as it starts.",
    );
  });
  return requireToken(text, `The token in ${file}`);
}

/** The token that the environment supplies. */
export async function suppliedToken(): Promise<string | undefined> {
  const { DROIDKILN_TOKEN_FILE: file, DROIDKILN_TOKEN: text } = process.env;
  if (file) return readToken(file);
  return text ? requireToken(text, "DROIDKILN_TOKEN") : undefined;
}

/** Also takes it out of the environment, so that no child inherits it. */
export async function takeSuppliedToken(): Promise<string | undefined> {
  const token = await suppliedToken();
  delete process.env.DROIDKILN_TOKEN_FILE;
  delete process.env.DROIDKILN_TOKEN;
  return token;
}

/** Always a new file, because an old one would keep its mode. */
export async function writeToken(file: string, token: string): Promise<void> {
  const draft = `${file}.tmp`;
  await rm(draft, { force: true });
  await writeFile(draft, `${token}\n`, { mode: 0o600, flag: "wx" });
  await rename(draft, file);
}
