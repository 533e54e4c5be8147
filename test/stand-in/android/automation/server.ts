import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { System } from "../system/system.ts";
import type { Window } from "../ui/widget.ts";
import type { Run } from "./automation.ts";
import { elementRoutes } from "./elements.ts";
import { Failure, lacking } from "./failure.ts";
import { gestureRoutes } from "./gestures.ts";
import { DEFAULT_SETTINGS, routes } from "./routes.ts";

const PORT = { http: 6790, mjpeg: 7810 };
const MAX_BODY = 2 ** 16;
const KEEP_ALIVE_MS = 60_000;
/** UiDevice.waitForIdle, and AXWindowHelpers. */
const [QUIET_MS, ROOT_TIMEOUT_MS, ROOT_INTERVAL_MS] = [500, 10_000, 250];
/** The real server's other routes begin with these. */
const NOT_IMITATED = /^\w+ ~\/(appium|element|alert|gestures|network_connection|rotation|orient)/;

export interface ServerMemory {
  session?: string;
  settings: typeof DEFAULT_SETTINGS;
  connected: boolean;
}

/** Keyed by method and path, in which `~` is the session and `:id` an element. */
export type Routes = Record<string, (body: never, server: AppiumServer, id: string) => unknown>;

const allRoutes: Routes = { ...routes, ...elementRoutes, ...gestureRoutes };

/** appium-uiautomator2-server's ServerHandler, AppiumServlet and SafeRequestHandler. */
export class AppiumServer {
  session?: string;
  settings: typeof DEFAULT_SETTINGS;
  private readonly closers: (() => void)[];

  constructor(
    readonly system: System,
    readonly run: Run,
    memory?: ServerMemory,
  ) {
    this.session = memory?.session;
    this.settings = memory?.settings ?? { ...DEFAULT_SETTINGS };
    const http = createServer((request, response) => {
      this.serve(request, response).catch(() => response.destroy());
    });
    // Netty sends no Keep-Alive header: it just closes a connection that has been idle.
    http.keepAliveTimeout = 0;
    http.timeout = KEEP_ALIVE_MS;
    this.closers = [
      system.network.listen(PORT.http, (socket) => http.emit("connection", socket)),
      system.network.listen(PORT.mjpeg, (socket) =>
        socket.resume().end("HTTP/1.0 501 Not imitated\r\n\r\n"),
      ),
    ];
  }

  get memory(): ServerMemory {
    const { session, settings } = this;
    return { session, settings, connected: this.connected };
  }

  /** The connection belongs to the `am instrument` process, and goes when that does. */
  get connected(): boolean {
    return this.system.automation.holds(this.run);
  }

  close(): void {
    for (const close of this.closers) close();
  }

  /** Running out of time is no error here. */
  async waitForIdle(): Promise<void> {
    await this.system.automation.waitForIdle(QUIET_MS, this.settings.waitForIdleTimeout);
  }

  async activeWindow(): Promise<Window> {
    await this.waitForIdle();
    for (const deadline = Date.now() + ROOT_TIMEOUT_MS; Date.now() < deadline;) {
      const window = this.connected && this.system.automation.root();
      if (window) return window;
      await sleep(ROOT_INTERVAL_MS);
    }
    throw new Failure(
      "unknown error",
      `Timed out after ${ROOT_TIMEOUT_MS}ms waiting for the root AccessibilityNodeInfo in the active window. Make sure the active window is not constantly hogging the main UI thread`,
    );
  }

  /** Injected events go through the same connection. */
  get input(): System["input"] {
    if (this.connected) return this.system.input;
    throw new Failure(
      "invalid element state",
      "Unable to inject the event: android.os.DeadObjectException",
    );
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = await buffer(request);
    // HttpObjectAggregator throws, and ServerHandler then closes the connection.
    if (bytes.length > MAX_BODY) return void response.destroy();
    const url = (request.url ?? "").replace(/^\/wd\/hub/, "");
    const [, session, rest] = /^\/session\/([^/]+)(.*)$/.exec(url) ?? [];
    const id = /^\/element\/([^/]+)\//.exec(rest ?? "")?.[1] ?? "";
    const name = `${request.method} ${session ? `~${id ? rest?.replace(id, ":id") : rest}` : url}`;
    this.system.log.write(
      "I",
      "appium",
      `channel read: ${request.method} ${url}`,
      "main",
      this.run.pid,
    );
    let value: unknown;
    try {
      const route = allRoutes[name];
      if (!route && NOT_IMITATED.test(name)) throw lacking(name);
      if (!route) throw new Failure("unknown command", "The requested resource could not be found");
      if (session && session !== this.session) {
        throw new Failure(
          "invalid session id",
          `The session identified by ${session} is not known`,
        );
      }
      value = (await route(JSON.parse(bytes.toString() || "{}") as never, this, id)) ?? null;
    } catch (thrown) {
      const kind = thrown instanceof SyntaxError ? "invalid argument" : "unknown error";
      const { error, message, status } =
        thrown instanceof Failure ? thrown : new Failure(kind, String(thrown));
      response.statusCode = status;
      value = { error, message, stacktrace: message };
    }
    const sessionId = session ?? (name === "POST /session" ? this.session : "None");
    response
      .setHeader("Content-Type", "application/json")
      .end(JSON.stringify({ sessionId, value }));
  }
}
