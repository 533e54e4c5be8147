import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { pollUntil } from "../../host/deadline.ts";
import { treeUnavailable } from "./errors.ts";
import { closePorts } from "./firewall.ts";
import { GuestHttp } from "./guest-http.ts";
import { mayRun, readConsent, type Installer } from "./installation.ts";
import { isOrphaned, lastWords, launchServer, otherInstrumentation, stopServer } from "./launch.ts";

const HTTP_PORT = 6790;
const VIDEO_PORT = 7810;
const START_TIMEOUT_MS = 30_000;
/** The server itself looks for a window for 10 s. */
const CALL_TIMEOUT_MS = 20_000;
const RETRY_AFTER_MS = 60_000;
const FRESH_MS = 250;
const NO_WINDOW = "waiting for the root AccessibilityNodeInfo";

const settings = {
  waitForIdleTimeout: 0,
  waitForSelectorTimeout: 0,
  shutdownOnPowerDisconnect: false,
};

/** The server answered a request with an error. */
class Refusal extends DroidkilnError {
  constructor(message: string) {
    super(
      "TREE_SERVER_REFUSED",
      `The tree server refused: ${message}`,
      "Observe the screen and try again.",
    );
  }
}

/** The resident UiAutomator2 server of one boot. It is started when it is first needed. */
export class TreeServer {
  /** Whoever knows it can use the server with no further question. */
  session: string | undefined;
  readonly #guest: AdbClient;
  readonly #http: GuestHttp;
  #answeredAt = -Infinity;
  #failure: { cause: string; at: number } | undefined;

  constructor(guest: AdbClient) {
    this.#guest = guest;
    this.#http = new GuestHttp(guest, HTTP_PORT);
  }

  /** Why it did not start, although it is installed. */
  get failure(): string | undefined {
    return this.#failure?.cause;
  }

  /** Starts it if need be. False where it may not or cannot run. Throws while a test has the slot. */
  async ready(): Promise<boolean> {
    if (this.session) return true;
    if (this.#failure && performance.now() - this.#failure.at < RETRY_AFTER_MS) return false;
    const installer = await readConsent(this.#guest);
    if (!mayRun(installer)) return false;
    const cause = (await this.#attach()) ? undefined : await this.#start(installer);
    this.#failure = cause === undefined ? undefined : { cause, at: performance.now() };
    return cause === undefined;
  }

  /** As `ready`, but sure enough for a request that cannot be repeated, and false while a test runs. */
  async answers(): Promise<boolean> {
    if (this.session && performance.now() - this.#answeredAt > FRESH_MS) await this.#attach();
    return this.ready().catch((error: unknown) => {
      if (codeOf(error) === "TREE_UNAVAILABLE") return false;
      throw error;
    });
  }

  /** The tree as XML, or nothing where the server does not run. */
  async source(): Promise<string | undefined> {
    // The first failure may be the connection's. After the second, the server is replaced.
    for (let failures = 0; await this.ready(); failures++) {
      try {
        return (await this.call("source")) as string;
      } catch (error) {
        const isBlind = messageOf(error).includes(NO_WINDOW);
        // Any other refusal may come from a server that someone else has started.
        const mayBeOurs = isBlind || !(error instanceof Refusal);
        const isOrphan = mayBeOurs && (await isOrphaned(this.#guest));
        if (isBlind && !isOrphan)
          throw treeUnavailable(
            "no window is active",
            "The screen may be off, or the app may hang.",
          );
        this.session = undefined;
        if (isOrphan || failures === 1) await this.stop();
        if (failures === 2) throw treeUnavailable(messageOf(error), "logcat may say why.");
      }
    }
    return undefined;
  }

  /** One request in the session: a POST if there is a body. `busyMs` is how long the work itself takes. */
  call(route: string, body?: object, busyMs = 0): Promise<unknown> {
    return this.#request(`/session/${this.session ?? ""}/${route}`, body, busyMs);
  }

  /** Frees the UiAutomation slot. The next use starts it again. */
  async stop(): Promise<void> {
    this.session = this.#failure = undefined;
    this.#http.close();
    await stopServer(this.#guest);
  }

  /** Leaves it running for the next process. */
  close(): void {
    this.#http.close();
  }

  /** Returns why it failed, if it did. */
  async #start(installer: Installer): Promise<string | undefined> {
    const guest = this.#guest;
    const other = await otherInstrumentation(guest);
    if (other)
      throw treeUnavailable(
        `the tests of ${other} are running`,
        "Android lets one tool read it at a time, so wait for them to end.",
      );
    if (installer === "image" && !(await closePorts(guest, [HTTP_PORT, VIDEO_PORT])))
      return "its ports could not be closed to the guest's apps";
    await launchServer(guest);
    let ending: string | undefined;
    await pollUntil(
      async () => (await this.#attach()) || (ending = await lastWords(guest)) !== undefined,
      START_TIMEOUT_MS * guest.patience,
    );
    if (this.session) return undefined;
    await stopServer(guest);
    return ending ?? "it did not come up in time";
  }

  /** A new session would end the one that another process is using, so that one is shared. */
  async #attach(): Promise<boolean> {
    try {
      const [running] = (await this.#request("/sessions")) as { id: string }[];
      this.session = running?.id ?? (await this.#newSession());
      return true;
    } catch (error) {
      if (codeOf(error)?.match(/^ADB_(?!FAILED)/)) throw error;
      return false;
    }
  }

  async #newSession(): Promise<string> {
    const capabilities = { alwaysMatch: {}, firstMatch: [{}] };
    const { sessionId } = (await this.#request("/session", { capabilities })) as {
      sessionId: string;
    };
    await this.#request(`/session/${sessionId}/appium/settings`, { settings });
    return sessionId;
  }

  async #request(path: string, body?: object, busyMs = 0): Promise<unknown> {
    const { status, text } = await this.#http
      .send(path, body, CALL_TIMEOUT_MS + busyMs)
      .catch((error: unknown) => {
        this.session = undefined;
        if (error instanceof DroidkilnError) throw error;
        throw new DroidkilnError(
          "ADB_FAILED",
          `The tree server was lost: ${messageOf(error)}`,
          "It restarts with the next action.",
        );
      });
    const { value } = JSON.parse(text) as { value: unknown };
    this.#answeredAt = performance.now();
    if (status === 200) return value;
    const { error, message } = value as { error: string; message: string };
    if (error === "invalid session id") this.session = undefined;
    throw new Refusal(message);
  }
}
