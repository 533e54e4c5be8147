import { button, part, setText } from "./elements.ts";
import { appearanceOf, type Situation } from "./situation.ts";

export const deviceButtons = [...document.querySelectorAll<HTMLButtonElement>("[data-button]")];

export function render(situation: Situation, viewOnly: boolean): void {
  const { status, server, hasPicture } = situation;
  const { label, tone, notice } = appearanceOf(situation);
  const { name = "droidkiln", android, screen, image } = status ?? {};
  document.title = tone === "good" ? name : `${name}: ${label}`;
  setText("name", name);
  setText(
    "facts",
    screen && `Android ${android ?? ""} · ${screen.width} × ${screen.height} · ${image ?? ""}`,
  );
  setText("state", label);
  part("state").dataset.tone = part("notice").dataset.tone = tone;
  part("view-only").hidden = !status || !viewOnly;

  part("notice").hidden = !notice;
  setText("notice-title", notice?.title);
  setText("notice-text", notice?.text);
  setText("notice-hint", notice?.hint);
  part("notice-progress").hidden = notice?.offers !== "progress";
  part("connect").hidden = notice?.offers !== "connect";
  part("token-form").hidden = notice?.offers !== "token";

  const isReady = server === "answers" && status?.state === "ready";
  part("controls").hidden = !status || status.display === "none";
  for (const control of deviceButtons) control.disabled = viewOnly || !isReady;
  button("keyboard").disabled = viewOnly || !hasPicture;
  button("screenshot").disabled = !hasPicture;
  button("share").disabled = viewOnly || server !== "answers";
}
