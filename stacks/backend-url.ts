// Which backend Pulumi uses for a project.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

export function projectFileIn(folder: string): string | undefined {
  return ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"]
    .map((name) => join(folder, name))
    .find((path) => existsSync(path));
}

function projectBackend(root: string): string | undefined {
  const file = projectFileIn(root);
  return file && (parse(readFileSync(file, "utf8")) as { backend?: { url?: string } }).backend?.url;
}

/** What `pulumi login` chose. */
function currentLogin(): string | undefined {
  const { PULUMI_CREDENTIALS_PATH, PULUMI_HOME } = process.env;
  const folder = PULUMI_CREDENTIALS_PATH || PULUMI_HOME || join(homedir(), ".pulumi");
  const text = readFileSync(join(folder, "credentials.json"), "utf8");
  return (JSON.parse(text) as { current?: string }).current;
}

/** `login` is asked only if neither the environment nor the project names a backend. */
export function backendUrl(root: string, login?: () => string | undefined): string | undefined {
  const url = process.env.PULUMI_BACKEND_URL || (projectBackend(root) ?? login?.());
  // Inner stacks run in another folder.
  return url?.replace(/^file:\/\/(?![/~])/, () => `file://${encodeURI(root)}/`);
}

/** Nothing, unless it is a file backend. */
export function backendFolder(root: string): string | undefined {
  try {
    const url = backendUrl(root, currentLogin) ?? "";
    return fileURLToPath(url.replace(/^file:\/\/~/, () => `file://${encodeURI(homedir())}`));
  } catch {
    return undefined;
  }
}
