// Finds a device that `start` made, with no process spawned once it has been reached before.
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { homeFolder } from "../../schemas/home.ts";
import { headersOf, type Endpoint } from "../server/client.ts";
import { shortTransport } from "./short-transport.ts";
import { textOf, type Transport } from "./transport.ts";

const CONNECTION_FILE = "connection.json";
const GREETING_TIMEOUT_MS = 3000;

interface Greeting {
  question: string;
  answer: string;
}

interface Connection extends Endpoint, Greeting {
  version: 1;
}

/** `transport` keeps the connection on which the server proved itself. */
export type Known = Endpoint & { name: string; transport: Transport };

const devicesFolder = (): string => join(homeFolder(), "devices");

export function ownDeviceNames(): string[] {
  return existsSync(devicesFolder()) ? readdirSync(devicesFolder()) : [];
}

async function greet(
  transport: Transport,
  url: string,
  headers: Record<string, string>,
): Promise<Partial<Greeting>> {
  // AbortSignal.timeout takes a millisecond or two to load.
  const late = new AbortController();
  setTimeout(() => late.abort(), GREETING_TIMEOUT_MS).unref();
  const { body } = await transport(url, { method: "GET", headers, signal: late.signal });
  return JSON.parse(await textOf(body)) as Partial<Greeting>;
}

async function recall(name: string): Promise<Known | undefined> {
  try {
    const stored = readFileSync(join(devicesFolder(), name, CONNECTION_FILE), "utf8");
    const { url, token, question, answer } = JSON.parse(stored) as Connection;
    const transport = shortTransport(url);
    const heard = await greet(transport, `${url}/api/greeting/${question}`, {});
    return answer && heard.answer === answer ? { name, url, token, transport } : undefined;
  } catch {
    return undefined;
  }
}

async function remember(folder: string, endpoint: Endpoint, transport: Transport): Promise<void> {
  const { question, answer } = await greet(
    transport,
    `${endpoint.url}/api/greeting`,
    headersOf(endpoint),
  );
  if (!question || !answer) return;
  const connection: Connection = { version: 1, ...endpoint, question, answer };
  const draft = join(folder, `${CONNECTION_FILE}.${process.pid}`);
  writeFileSync(draft, JSON.stringify(connection), { mode: 0o600 });
  renameSync(draft, join(folder, CONNECTION_FILE));
}

/** With no name, the only device. */
export async function findOwnDevice(name?: string): Promise<Known> {
  const [only, ...others] = ownDeviceNames().filter((each) => each === (name ?? each));
  const recalled = only !== undefined && others.length === 0 && (await recall(only));
  if (recalled) return recalled;
  const { findDevice } = await import("../devices/registry.ts");
  const { endpointOf } = await import("../devices/status.ts");
  const device = await findDevice(homeFolder(), name);
  const endpoint = await endpointOf(device);
  const transport = shortTransport(endpoint.url);
  // Without the note, the next command is only slower.
  await remember(device.folder, endpoint, transport).catch(() => undefined);
  return { ...endpoint, name: device.name, transport };
}
