import { randomUUID } from "node:crypto";
import { toPng } from "../system/drawing.ts";
import { INJECTED } from "../system/input.ts";
import { keyName } from "../system/keys.ts";
import { statusBar } from "../ui/windows.ts";
import { appiumXml } from "../ui/xml.ts";
import { SERVER_PACKAGE } from "./automation.ts";
import { Failure, required } from "./failure.ts";
import type { AppiumServer, Routes } from "./server.ts";

/** model/settings. */
export const DEFAULT_SETTINGS = {
  waitForIdleTimeout: 10_000,
  waitForSelectorTimeout: 10_000,
  actionAcknowledgmentTimeout: 3000,
  enableMultiWindows: false,
  allowInvisibleElements: false,
  ignoreUnimportantViews: false,
  enableNotificationListener: true,
  shutdownOnPowerDisconnect: true,
  snapshotMaxDepth: 70,
};
/** KeyEvent's META_SHIFT_ON and META_CTRL_ON. */
const MODIFIERS = { SHIFT_LEFT: 0x1, CTRL_LEFT: 0x1000 };

interface KeyBody {
  keycode?: number;
  metastate?: number;
}

async function pressKey({ keycode, metastate = 0 }: KeyBody, server: AppiumServer, long = false) {
  const key = keyName(required(keycode, "keycode"));
  await server.waitForIdle();
  const { input } = server;
  const modifiers = Object.entries(MODIFIERS).filter(([, bit]) => metastate & bit);
  for (const [name] of modifiers) input.keyDown(name, INJECTED);
  input.keyDown(key, INJECTED);
  if (long) server.system.log.write("I", "StandInKeys", `long KEYCODE_${key}`, "main");
  for (const name of [key, ...modifiers.map(([modifier]) => modifier)]) input.keyUp(name, INJECTED);
}

function checkPlainText(contentType = "plaintext"): void {
  if (contentType.toUpperCase() === "PLAINTEXT") return;
  throw new Failure("invalid argument", "Only '[PLAINTEXT]' content types are supported.");
}

/** The server's handler classes. */
export const routes: Routes = {
  "GET /status"(_, { system }) {
    const { versionName: version, versionCode } = system.packages.find(SERVER_PACKAGE) ?? {};
    const message = "UiAutomator2 Server is ready to accept commands";
    return { ready: true, message, build: { version, versionCode } };
  },
  "GET /sessions": (_, { session }) => (session ? [{ id: session, capabilities: {} }] : []),
  "POST /session"({ capabilities }: { capabilities?: object }, server) {
    if (!capabilities) {
      throw new Failure("session not created", "'capabilities' are mandatory for session creation");
    }
    server.settings = { ...DEFAULT_SETTINGS };
    server.session = randomUUID();
    return { sessionId: server.session, capabilities };
  },
  "GET ~": () => ({}),
  "DELETE ~": (_, { run }) => void setTimeout(() => run.end(true), 50),
  "GET ~/appium/settings": (_, { settings }) => settings,
  "POST ~/appium/settings"({ settings }: { settings?: object }, server) {
    for (const [name, value] of Object.entries(required(settings, "settings"))) {
      if (!Object.hasOwn(DEFAULT_SETTINGS, name)) continue;
      const wrongType = typeof value !== typeof DEFAULT_SETTINGS[name as "snapshotMaxDepth"];
      if (wrongType || (name === "snapshotMaxDepth" && (value < 1 || value > 500))) {
        throw new Failure("invalid argument", `Invalid '${name}' setting value: ${value}`);
      }
      Object.assign(server.settings, { [name]: value as unknown });
    }
  },
  async "GET ~/source"(_, server) {
    const { system, settings } = server;
    const active = await server.activeWindow();
    const { size, rotation, toast, showsSurface } = system.screens;
    const above = settings.enableMultiWindows && !showsSurface ? [statusBar(system)] : [];
    return appiumXml({
      ...{ ...size, rotation, windows: [...above, active], maxDepth: settings.snapshotMaxDepth },
      toast: settings.enableNotificationListener ? toast : undefined,
    });
  },
  "GET ~/screenshot": (_, { system }) => toPng(system.picture()).toString("base64"),
  "GET ~/window/current/size": (_, { system }) => system.screens.size,
  "GET ~/rotation": (_, { system }) => ({ x: 0, y: 0, z: system.screens.rotation * 90 }),
  "POST ~/back": (_, server) => pressKey({ keycode: 4 }, server),
  "POST ~/appium/device/press_keycode": (body: KeyBody, server) => pressKey(body, server),
  "POST ~/appium/device/long_press_keycode": (body: KeyBody, server) =>
    pressKey(body, server, true),
  "POST ~/appium/device/set_clipboard"(body: { content?: string; contentType?: string }, server) {
    checkPlainText(body.contentType);
    server.system.clipboard.text = Buffer.from(
      required(body.content, "content"),
      "base64",
    ).toString();
  },
  "POST ~/appium/device/get_clipboard"({ contentType }: { contentType?: string }, { system }) {
    checkPlainText(contentType);
    // From Android 10, ClipboardService shows an empty clipboard to an app that has no focus.
    return system.api >= 29 ? "" : Buffer.from(system.clipboard.text).toString("base64");
  },
};
