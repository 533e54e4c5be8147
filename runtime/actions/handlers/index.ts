import type { ActionName } from "../../../schemas/generated/actions.ts";
import type { Handlers, Streams } from "../context.ts";
import * as apps from "./apps.ts";
import { batch } from "./batch.ts";
import { clipboard } from "./clipboard.ts";
import * as device from "./device.ts";
import * as display from "./display.ts";
import * as files from "./files.ts";
import * as intents from "./intents.ts";
import { back, home, key, recents } from "./keys.ts";
import { followLogcat, logcat } from "./logcat.ts";
import { frames, safeArea, waitForPixels } from "./pixels.ts";
import * as recording from "./recording.ts";
import { enableGrpc, remote } from "./remote.ts";
import * as scrolling from "./scrolling.ts";
import * as see from "./see.ts";
import { setup } from "./setup.ts";
import { shell } from "./shell.ts";
import { setTimezone } from "./timezone.ts";
import * as touch from "./touch.ts";
import { type } from "./type.ts";
import * as waits from "./waits.ts";

export const handlers: Handlers = {
  ...apps,
  ...device,
  ...display,
  ...files,
  ...intents,
  ...recording,
  ...scrolling,
  ...see,
  ...touch,
  ...waits,
  ...{ back, batch, clipboard, home, key, logcat, recents, setTimezone, setup, shell, type },
  ...{ enableGrpc, remote, safeArea, waitForPixels },
};

export const streams: Streams = { followLogcat, frames };

/** These may last long, so they take turns with other actions through `inTurn`. */
export const takingTurns = new Set<ActionName>([
  "waitFor",
  "waitForIdle",
  "waitForChange",
  "waitForPixels",
  "record",
  "stopRecording",
  "shell",
]);
