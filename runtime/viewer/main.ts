import { codeOf, messageOf } from "../../schemas/errors.ts";
import type { Geometry } from "../server/protocol.ts";
import { installDroppedFiles } from "./drop.ts";
import { dialog, field, part, setText, toast } from "./elements.ts";
import { deviceButtons, render } from "./render.ts";
import { Screen } from "./screen.ts";
import {
  ask,
  device,
  readStatus,
  signInWithCode,
  signInWithToken,
  viewOnlyLink,
} from "./session.ts";
import type { Situation } from "./situation.ts";

const STATUS_EVERY_MS = 1000;
const GEOMETRY_EVERY_MS = 1500;
/** A slow guest spends at most about a tenth of its time on telling its rotation. */
const GEOMETRY_REST = 10;
const UNWATCHED_CHECK_MS = 300;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
const fragment = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

/** As noVNC's own page reads them: from the fragment or the query, and false only if they say so. */
function setting(name: string, fallback: boolean): boolean {
  const value = fragment().get(name) ?? new URLSearchParams(location.search).get(name);
  return value === null ? fallback : !/^(0|no|false)$/i.test(value);
}

const situation: Situation = {
  server: "unknown",
  wantsPicture: setting("autoconnect", true),
  hasPicture: false,
};
const screen = new Screen(() => {
  situation.hasPicture = screen.isConnected;
  render(situation, isViewOnly());
});

function isViewOnly(): boolean {
  return situation.status?.role !== "operator" || setting("view_only", false);
}

async function refresh(): Promise<void> {
  try {
    situation.status = await readStatus();
    situation.server = "answers";
  } catch (error) {
    if (codeOf(error) !== "LIMIT_REACHED") situation.server = "silent";
  }
  const { status, server, wantsPicture } = situation;
  if (!status) screen.disconnect();
  else if (server === "answers" && wantsPicture && status.display !== "none")
    screen.connect(isViewOnly());
  if (status?.state === "starting") screen.geometry = undefined;
  render(situation, isViewOnly());
}

async function refreshGeometry(): Promise<void> {
  screen.geometry = await ask<Geometry>("geometry");
}

/** Apps rotate the screen by themselves, too. */
async function followGeometry(): Promise<never> {
  for (;;) {
    const start = performance.now();
    const isWatched =
      situation.hasPicture && situation.status?.state === "ready" && !document.hidden;
    if (isWatched) await refreshGeometry().catch(() => undefined);
    const rest = Math.max(GEOMETRY_EVERY_MS, GEOMETRY_REST * (performance.now() - start));
    await sleep(isWatched ? rest : UNWATCHED_CHECK_MS);
  }
}

async function press(name: string): Promise<void> {
  if (name !== "rotate") {
    await device.call(name, { report: "nothing" });
    return;
  }
  const before = screen.geometry?.rotation ?? 0;
  await device.rotate({ degrees: before === 0 ? 90 : 0, report: "nothing" });
  await refreshGeometry();
  if (screen.geometry?.rotation === before)
    toast("This app keeps its orientation. Others will rotate.");
}

async function androidScreenshot(): Promise<Blob> {
  const { image, mimeType } = await device.screenshot({ maxSize: 0 });
  return new Blob([Uint8Array.from(atob(image), (byte) => byte.charCodeAt(0))], { type: mimeType });
}

/** Android's own capture has the screen's true size. Those who may not ask for it get what they see. */
async function saveScreenshot(): Promise<void> {
  const { status } = situation;
  const mayAsk = status?.role === "operator" && status.state === "ready";
  const png = await (mayAsk ? androidScreenshot() : screen.capture());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(png);
  link.download = `${status?.name ?? "device"}-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.png`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function share(): Promise<void> {
  field("share-link").value = await viewOnlyLink();
  setText("copy", "Copy");
  dialog("share-dialog").showModal();
}

async function copyLink(): Promise<void> {
  field("share-link").select();
  // The clipboard is only for https and loopback. Elsewhere the selected link is left to the user.
  if (!isSecureContext) return;
  await navigator.clipboard.writeText(field("share-link").value);
  setText("copy", "Copied");
}

async function signIn(attempt: Promise<void>): Promise<void> {
  situation.signInProblem = await attempt.then(
    () => undefined,
    (error: unknown) =>
      codeOf(error) === "UNAUTHORIZED" ? "That is not its token." : messageOf(error),
  );
  await refresh();
}

function onClick(element: HTMLElement, action: () => Promise<void>): void {
  element.addEventListener("click", () => {
    action().catch((error: unknown) => toast(messageOf(error)));
  });
}

for (const control of deviceButtons) onClick(control, () => press(control.dataset.button ?? ""));
onClick(part("screenshot"), saveScreenshot);
onClick(part("share"), share);
onClick(part("copy"), copyLink);
onClick(part("connect"), () => {
  situation.wantsPicture = true;
  return refresh();
});
installDroppedFiles(() => {
  if (isViewOnly()) return "This session cannot install apps.";
  return situation.status?.state === "ready" ? undefined : "The device is not ready.";
});
part("keyboard").addEventListener("click", () => field("typing").focus());
part("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  void signIn(signInWithToken(field("token").value.trim()));
  field("token").value = "";
});
// A link pasted into an open tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());

const parameters = fragment();
const code = parameters.get("code");
if (code !== null) {
  parameters.delete("code");
  const rest = parameters.size > 0 ? `#${parameters.toString()}` : "";
  history.replaceState(null, "", `${location.pathname}${location.search}${rest}`);
  await signIn(signInWithCode(code));
}
void followGeometry();
for (;;) {
  await refresh();
  await sleep(STATUS_EVERY_MS);
}
