import { reportOf } from "../../schemas/errors.ts";
import { part, toast } from "./elements.ts";
import { device } from "./session.ts";

const INSTALLING_MS = 3600_000;
const FAILURE_MS = 15_000;

/** Several files are the splits of one app. */
async function install(apks: File[]): Promise<void> {
  const stranger = apks.find(({ name }) => !/\.apk$/i.test(name));
  if (stranger) return toast(`${stranger.name} is not an APK.`);
  toast(`Installing ${apks.map(({ name }) => name).join(", ")}…`, INSTALLING_MS);
  try {
    toast((await device.install({ apks })).text);
  } catch (error) {
    const { code, message, hint } = reportOf(error);
    toast(code === "UNEXPECTED" ? message : `${message} ${hint}`, FAILURE_MS);
  }
}

/** `obstacle` says why nothing can be installed now. */
export function installDroppedFiles(obstacle: () => string | undefined): void {
  const zone = part("drop");
  const holdsFiles = (event: DragEvent): boolean =>
    event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    // Otherwise the browser would leave the page for the file.
    event.preventDefault();
    zone.textContent = obstacle() ?? "Drop an APK, or an app’s splits, to install";
    zone.hidden = false;
  });
  addEventListener("dragleave", ({ relatedTarget }) => (zone.hidden ||= !relatedTarget));
  addEventListener("drop", (event) => {
    zone.hidden = true;
    if (!holdsFiles(event)) return;
    event.preventDefault();
    const refusal = obstacle();
    if (refusal) toast(refusal);
    else void install([...(event.dataTransfer?.files ?? [])]);
  });
}
