import { openPage, type Page, type PageContext } from "./app.ts";
import { type Box, button, contains, label, type Widget } from "./widget.ts";

const LIST_LENGTH = 100;
const DELAY_MS = 1500;
/** How long the UiAutomator2 server keeps a toast (NotificationListener). */
const TOAST_MS = 3500;
const DARK = 0x0f2e25;

const counter = ({ app }: PageContext, box: Box) =>
  button(box, `Taps: ${app.taps}`, () => app.taps++, "counter");

const main: Page = (context) => {
  const { app, at, system } = context;
  const open = (text: string) => [text, () => openPage(app, text.toLowerCase())] as const;
  const notify = () =>
    system.notifications.post({ package: app.name, id: 1, title: "Hello", text: "From the app" });
  const entries = [
    ...["Form", "List", "Gestures", "Timing", "Animation", "Clock", "Beep", "TV"].map(open),
    ["Notify", notify] as const,
    ["Toast", () => (app.due.toastEnd = Date.now() + TOAST_MS)] as const,
  ];
  return [
    label(at(5, 0.8), `Launches: ${system.appData.of(app.name).launches}`, "launches"),
    counter(context, at(6, 1.3)),
    ...entries.map(([text, onTap], index) =>
      button(at(7.5 + 1.5 * (index >> 1), 1.3, index % 2 ? 0.52 : 0.1, 0.38), text, onTap),
    ),
    ...app.opened
      .slice(0, 5)
      .map((line, index) => label(at(15 + 0.8 * index, 0.8), line, "intent")),
  ];
};

const form: Page = ({ app, at }) => {
  const say = (status: string) => () => (app.status = status);
  const submit = () => {
    const { name, password } = app.fields;
    app.status = `Submitted ${name?.value} with a password of ${password?.value.length}`;
  };
  const field = (top: number, hint: string, more: Partial<Widget>): Widget => {
    const id = hint.toLowerCase();
    const state = (app.fields[id] ??= { value: "", cursor: 0 });
    return { ...at(top, 1.3), class: "EditText", color: DARK, id, hint, field: state, ...more };
  };
  const toggle = (box: Box, kind: string, text: string, id: string): Widget => {
    const checked = app.switches[id] ?? false;
    const drawn = `${text} [${checked ? "x" : " "}]`;
    return {
      ...button(box, text, () => (app.switches[id] = !checked), id),
      class: kind,
      checked,
      drawn,
    };
  };
  const row = (top: number, name: string): Widget => ({
    ...at(top, 1.3),
    class: "LinearLayout",
    children: [
      label(at(top, 1.3, 0.1, 0.38), name, "fruit"),
      button(at(top, 1.3, 0.52, 0.38), "Delete", say(`Deleted ${name}`), "delete"),
    ],
  });
  return [
    field(5.5, "Name", { onEnter: submit }),
    field(7, "Password", { password: true, onEnter: submit }),
    field(8.5, "Notes", {
      multiLine: true,
      hint: undefined,
      description: "Notes",
      drawn: app.fields.notes?.value,
    }),
    toggle(at(10, 1.3, 0.1, 0.38), "Switch", "Dark mode", "dark"),
    toggle(at(10, 1.3, 0.52, 0.38), "CheckBox", "Remember me", "remember"),
    row(11.5, "Apples"),
    row(13, "Pears"),
    {
      ...button(at(14.5, 1.3, 0.1, 0.18), "", say("Icon pressed")),
      class: "ImageButton",
      drawn: "*",
    },
    {
      ...button(at(14.5, 1.3, 0.3, 0.18), "", say("Shared")),
      ...{ class: "ImageButton", description: "Share", drawn: "<" },
    },
    {
      ...button(at(14.5, 1.3, 0.52, 0.38), "Archive", say("Archived")),
      disabled: true,
      color: DARK,
    },
    button(at(16, 1.3), "Submit", submit, "submit"),
  ];
};

const list: Page = ({ app, at }) => {
  const box = at(5.5, 13.5, 0);
  const { height } = at(0, 1.3);
  const end = LIST_LENGTH * height - box.height;
  const scrolled = Math.min(app.scrolled, end);
  const first = Math.floor(scrolled / height);
  const count = Math.min(LIST_LENGTH - first, Math.ceil(box.height / height) + 1);
  const children = Array.from({ length: count }, (_, offset): Widget => {
    const index = first + offset;
    const place = { ...box, y: box.y + index * height - scrolled, height };
    const text = `Item ${index + 1}`;
    return {
      ...place,
      class: "LinearLayout",
      color: index % 2 ? DARK : 0x17402f,
      onTap: () => (app.status = `Opened ${text}`),
      children: [label(place, text, "title")],
    };
  });
  const onScroll = (pixels: number) =>
    (app.scrolled = Math.round(Math.max(0, Math.min(end, app.scrolled + pixels))));
  return [
    { ...box, class: "androidx.recyclerview.widget.RecyclerView", id: "list", children, onScroll },
  ];
};

const gestures: Page = ({ app, at }) => {
  const zone = { ...label(at(15, 3), "Drop here", "zone"), color: DARK };
  return [
    {
      ...button(at(6, 2), "Hold me", () => (app.status = "Only tapped"), "hold"),
      onLongPress: () => (app.status = "Held"),
    },
    {
      ...label(at(9, 2), "Drag me", "item"),
      color: 0x6750a4,
      onLongPress: () => (app.status = "Dragging"),
      onDrop: (point) => (app.status = contains(zone, point) ? "Dropped" : "Missed"),
    },
    zone,
  ];
};

const timing: Page = ({ app, at }) => {
  const load = () => {
    app.status = "Loading";
    app.due.loaded = Date.now() + DELAY_MS;
  };
  const { shifted } = app.switches;
  return [
    button(at(6, 1.3), "Load", load, "load"),
    button(at(7.5, 1.3), "Shift", () => (app.switches.shifted = !shifted), "shift"),
    button(at(9, 1.3), "Shift soon", () => (app.due.shift = Date.now() + DELAY_MS), "later"),
    ...(shifted
      ? [button(at(12, 2), "Advert", () => (app.status = "Advert pressed"), "advert")]
      : []),
    button(at(shifted ? 15 : 12, 2), "Target", () => (app.status = "Target pressed"), "target"),
  ];
};

/** Its tree never changes, but it sends accessibility events for ever. */
const animation: Page = (context) => {
  const { app, at } = context;
  const drawn = "#".padStart((app.frame % 20) + 1).padEnd(20);
  return [
    counter(context, at(6, 2)),
    { ...at(10, 2), class: "ProgressBar", id: "progress", drawn },
  ];
};

const clock: Page = (context) => [
  counter(context, context.at(6, 2)),
  label(context.at(10, 2), `Frame ${context.app.frame}`, "frame"),
];

/** Like a game or a video, this fills the screen and has no tree. It keeps to the safe area. */
const surface: Page = ({ app, at }) => {
  const { flashEnd } = app.due;
  if (flashEnd) return [{ ...at(0, 20, 0), class: "View", color: 0xffffff }];
  const tile = (name: string, index: number) =>
    button(at(8, 4, 0.1 + 0.28 * index, 0.24), name, () => (app.status = `Chose ${name}`));
  return [
    { ...at(0, 20, 0), class: "View", color: 0x101418 },
    { ...label(at(2, 2), "NOT ANDROID"), color: 0xb3261e },
    ...(app.page === "tv" ? ["One", "Two", "Three"].map(tile) : []),
    label(at(14, 2), app.status),
    ...(app.switches.menu ? [{ ...at(0, 2, 0, 0.1), class: "View", color: 0xffd600 }] : []),
  ];
};

export const SURFACE_PAGES = ["beep", "tv"];

export const pages: Record<string, Page> = {
  ...{ main, form, list, gestures, timing, animation, clock },
  ...{ beep: surface, tv: surface },
};
