import { setTimeout as sleep } from "node:timers/promises";
import type { System } from "../system/system.ts";
import type { Window } from "../ui/widget.ts";
import { activeWindow } from "../ui/windows.ts";
import type { AppiumServer, ServerMemory } from "./server.ts";

export const SERVER_PACKAGE = "io.appium.uiautomator2.server";
/** UiAutomationManager.registerUiTestAutomationServiceLocked. */
export const ALREADY_REGISTERED =
  "java.lang.IllegalStateException: UiAutomationService android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5e1c3a7already registered!";

/** A running instrumentation. */
export interface Run {
  pid: number;
  /** Its target, then the test. */
  packages: string[];
  component: string;
  /** Settles with false if its process was killed. */
  ended: Promise<boolean>;
  end(finished: boolean): void;
}

/** The device's one UiAutomation connection, and the instrumentations that compete for it. */
export class Automation {
  readonly runs = new Set<Run>();
  server?: AppiumServer;
  private holder?: object;

  constructor(private readonly system: System) {}

  connect(client: object): boolean {
    this.holder ??= client;
    return this.holds(client);
  }

  holds(client: object): boolean {
    return this.holder === client;
  }

  disconnect(client: object): void {
    if (this.holds(client)) this.holder = undefined;
  }

  begin(packages: string[], component: string): Run {
    let settle: (finished: boolean) => void;
    const run: Run = {
      pid: this.system.screens.nextPid++,
      packages,
      component,
      ended: new Promise((resolve) => (settle = resolve)),
      end: (finished) => {
        if (!this.runs.delete(run)) return;
        this.disconnect(run);
        if (this.server?.run === run) {
          this.server.close();
          this.server = undefined;
        }
        if (finished)
          this.system.log.write(
            "I",
            "ActivityManager",
            `Force stopping ${packages[0]} appid=10100 user=0: finished inst`,
          );
        settle(finished);
      },
    };
    this.runs.add(run);
    return run;
  }

  kill(name: string): void {
    for (const run of this.runs) if (run.packages.includes(name)) run.end(false);
  }

  killAll(): void {
    for (const run of this.runs) run.end(false);
  }

  /** Loaded late, so that a boot does not pay for it. */
  async startServer(run: Run, memory?: ServerMemory): Promise<void> {
    const { AppiumServer } = await import("./server.ts");
    if (this.runs.has(run)) this.server = new AppiumServer(this.system, run, memory);
  }

  resumeServer(memory: ServerMemory): void {
    const test = `${SERVER_PACKAGE}.test`;
    const run = this.begin(
      [SERVER_PACKAGE, test],
      `${test}/androidx.test.runner.AndroidJUnitRunner`,
    );
    if (memory.connected) this.connect(run);
    void this.startServer(run, memory);
  }

  /** UiAutomation.waitForIdle. False if accessibility events never paused for long enough. */
  async waitForIdle(quietMs: number, limitMs: number, since = 0): Promise<boolean> {
    const deadline = Date.now() + limitMs;
    while (Date.now() < deadline) {
      const left = Math.max(since, this.system.screens.lastEvent) + quietMs - Date.now();
      if (left <= 0) return true;
      await sleep(Math.min(left, deadline - Date.now()));
    }
    return false;
  }

  /** getRootInActiveWindow. What an app draws on a surface is not in it. */
  root(): Window | undefined {
    const { screens, services } = this.system;
    if (!screens.awake || !services.has("window")) return undefined;
    const window = activeWindow(this.system);
    if (!screens.showsSurface) return window;
    const surface = { x: 0, y: 0, ...screens.size, class: "android.view.SurfaceView" };
    return { ...window, root: { ...window.root, children: [surface] } };
  }
}
