import { RESOLVER } from "../system/packages.ts";
import type { System } from "../system/system.ts";
import { pages, SURFACE_PAGES } from "./pages.ts";
import { button, clip, descendants, gridOf, isFocusable, label } from "./widget.ts";
import type { Widget, Window } from "./widget.ts";

const SYSTEM_UI = "com.android.systemui";

/** The bars above and below each page, which say that this is not Android. */
export function statusBar({ screens, api, locale }: System): Window {
  const at = gridOf(screens.size);
  const children = [
    { ...label(at(0, 2, 0), "NOT ANDROID"), color: 0xb3261e },
    { ...label(at(2, 1, 0), `droidkiln stand-in, API ${api}, ${locale}`), color: 0x30343b },
  ];
  return { package: SYSTEM_UI, root: { ...at(0, 3, 0), class: "FrameLayout", children } };
}

/** The window that has focus. */
export function activeWindow(system: System): Window {
  const { screens, packages, services } = system;
  const { size, app, top, dialog } = screens;
  const at = gridOf(size);
  const window = (name: string, color: number, children: Widget[]): Window => {
    const content = { ...at(0, 20, 0), class: "FrameLayout", id: "android:id/content", children };
    const [root = content] = clip({
      ...at(0, 20, 0),
      class: "FrameLayout",
      color,
      children: [content],
    });
    return { package: name, root };
  };
  const page = (name: string, color: number, title: string, children: Widget[] = []) =>
    window(name, color, [label(at(3.5, 1.5, 0), title, "heading"), ...children]);
  const icons = (names: string[]) =>
    names.slice(0, 6).map((name, index): Widget => {
      const [first = ""] = packages.find(name)?.activities ?? [];
      const open = () => screens.start({ package: name, class: first });
      return {
        ...button(at(6 + 2 * index, 1.6), name, open, "icon"),
        class: "TextView",
        color: 0x3f6fb5,
      };
    });

  if (!services.has("window")) return page("android", 0x101418, "Starting");
  if (dialog === "recents") {
    return page(
      top?.package ?? SYSTEM_UI,
      0x30343b,
      "Recent apps",
      icons(Object.keys(screens.apps)),
    );
  }
  if (dialog) {
    const close = button(at(12, 2), "Close", () => screens.change({ dialog: undefined }));
    const title = dialog === "anr" ? "System UI isn't responding" : "Power menu";
    return page("android", 0x4a4458, title, [{ ...close, color: 0x6750a4 }]);
  }
  if (screens.keyguard) return page(SYSTEM_UI, 0x101418, "Swipe to unlock");
  if (app) {
    const heading = [
      label(at(3, 1, 0), app.name, "heading"),
      label(at(4, 1, 0), app.status, "status"),
    ];
    const shown = window(app.name, 0x1b4d3e, [
      ...(SURFACE_PAGES.includes(app.page) ? [] : heading),
      ...(pages[app.page]?.({ app, system, size, at }) ?? []),
    ]);
    const focused = descendants(shown.root).filter(isFocusable)[app.focus ?? -1];
    if (focused) focused.focused = true;
    return shown;
  }
  if (top === RESOLVER) return page("android", 0x30343b, "Select a Home app");
  if (!top) return page("android", 0x1d3557, "No launcher");
  const launchable = packages.all.filter((found) => found.launchable).map(({ name }) => name);
  return page(top.package, 0x1d3557, "Home", icons(launchable));
}
