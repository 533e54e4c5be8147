// A fake of Freestyle's API on loopback. Routes, shapes and limits follow src/client.ts and src/vms/
// of the `freestyle` package, 0.2.17. It runs no VM: `onExec` answers for one.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { CreateVmOptions, ExecOptions, ExecResult, SnapshotData, VmData } from "freestyle";

export type FakeVm = Pick<VmData, "id" | "slug" | "resources" | "metadata" | "publicIpv6"> &
  CreateVmOptions;
type Snapshot = Pick<SnapshotData, "id" | "slug" | "displayName"> & Pick<VmData, "resources">;
type Answer = [status: number, body?: unknown];

export const API_KEY = "key-of-the-fake";
const SMALLEST = { cpu: 2, memory: 4096, storage: 16384 };

class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

function requireValid(holds: unknown, what: string) {
  if (!holds) throw new Refusal(400, "BAD_REQUEST", `invalid ${what}`);
}

function find<T extends { id: string; slug?: string | null }>(all: T[], name: string): T {
  const found = all.find(({ id, slug }) => id === name || slug === name);
  if (!found) throw new Refusal(404, "NOT_FOUND", `${name} not found`);
  return found;
}

function requireFreeSlug(all: { slug?: string | null }[], slug?: string | null) {
  if (!slug) return;
  requireValid(/^(?=.{1,63}$)[a-z\d]+(-[a-z\d]+)*$/.test(slug), "slug");
  if (all.some((other) => other.slug === slug)) throw new Refusal(409, "CONFLICT", "slug is taken");
}

export class FakeFreestyle {
  vms: FakeVm[] = [];
  snapshots: Snapshot[] = [];
  execs: ExecOptions[] = [];
  addressOf: (serial: number) => string = () => "::1";
  onDelete?: (vm: FakeVm) => unknown;
  /** Answers snapshots with 202, as the API does for a slow call. */
  slow = false;
  onExec: (exec: ExecOptions, vm: FakeVm) => ExecResult | Promise<ExecResult> = () => ({
    statusCode: 0,
  });
  #ids = 0;
  #background: Answer = [404];
  readonly #server = createServer(async (request, response) => {
    const [status, body] = await this.#answer(request).catch(
      ({ status = 500, code, message }: Refusal): Answer => [status, { code, message }],
    );
    response.writeHead(status).end(JSON.stringify(body));
  });

  /** Returns the environment that leads the SDK here. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.#server.address() as AddressInfo;
    return { FREESTYLE_API_KEY: API_KEY, FREESTYLE_PROXY: `http://127.0.0.1:${port}` };
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  #createVm(options: CreateVmOptions): FakeVm {
    const { slug, snapshotId, metadata = {} } = options;
    requireFreeSlug(this.vms, slug);
    const labels = Object.entries(metadata).flat();
    requireValid(
      labels.every(({ length }) => length <= 63),
      "metadata",
    );
    const resources =
      snapshotId === "freestyle/ubuntu-sm" ? SMALLEST : find(this.snapshots, snapshotId!).resources;
    const vm = {
      ...options,
      id: `vm-${++this.#ids}`,
      resources,
      metadata,
      publicIpv6: this.addressOf(this.#ids),
    };
    this.vms.push(vm);
    return vm;
  }

  #takeSnapshot({ id: sourceVmId, resources }: FakeVm, slug?: string): Answer {
    requireFreeSlug(this.snapshots, slug);
    const snapshot = { id: `sh-${++this.#ids}`, slug, resources };
    this.snapshots.push(snapshot);
    this.#background = [200, { snapshotId: snapshot.id, sourceVmId, snapshot }];
    return this.slow ? [202, { requestId: "1" }] : this.#background;
  }

  async #answer(request: IncomingMessage): Promise<Answer> {
    if (request.headers.authorization !== `Bearer ${API_KEY}`)
      throw new Refusal(401, "UNAUTHORIZED", "invalid API key");
    const body = JSON.parse((await text(request)) || "{}");
    const name = decodeURIComponent(request.url!.split("/")[3] ?? "");
    const route = `${request.method} ${request.url!.replace(/^(\/v5\/[^/]+\/)[^/]+/, "$1*")}`;
    switch (route) {
      case "POST /v5/vms":
        return [200, this.#createVm(body)];
      case "GET /v5/vms/*":
        return [200, find(this.vms, name)];
      case "DELETE /v5/vms/*":
        this.onDelete?.(find(this.vms, name));
        this.vms.splice(this.vms.indexOf(find(this.vms, name)), 1);
        return [204];
      case "POST /v5/vms/*/resize": {
        const vm = find(this.vms, name);
        const axes = Object.keys(body) as (keyof typeof SMALLEST)[];
        requireValid(
          axes.every((axis) => body[axis] >= vm.resources[axis]),
          "size: a VM only grows",
        );
        return [200, Object.assign(vm, { resources: { ...vm.resources, ...body } })];
      }
      case "POST /v5/vms/*/exec-await":
        requireValid((body.timeoutMs ?? 0) <= 300_000, "timeoutMs");
        this.execs.push(body);
        return [200, await this.onExec(body, find(this.vms, name))];
      case "POST /v5/vms/*/snapshot":
        return this.#takeSnapshot(find(this.vms, name), body.slug);
      case "GET /v5/background-requests/*":
        return this.#background;
      case "GET /v5/snapshots/*":
        return [200, find(this.snapshots, name)];
      case "PATCH /v5/snapshots/*":
        requireFreeSlug(this.snapshots, body.slug);
        return [200, Object.assign(find(this.snapshots, name), body)];
      case "DELETE /v5/snapshots/*":
        this.snapshots.splice(this.snapshots.indexOf(find(this.snapshots, name)), 1);
        return [204];
      default:
        throw new Refusal(501, "NOT_IMPLEMENTED", `The fake has no ${route}.`);
    }
  }
}
