import { INJECTED, type Point } from "../system/input.ts";
import { setText } from "../ui/editing.ts";
import { className, descendants, textOf, type Widget } from "../ui/widget.ts";
import { attributesOf, resourceId } from "../ui/xml.ts";
import { Failure, lacking, required } from "./failure.ts";
import type { AppiumServer, Routes } from "./server.ts";

const W3C_KEY = "element-6066-11e4-a52e-4f735466cecf";

interface Found {
  id: string;
  widget: Widget;
}

interface Query {
  strategy?: string;
  selector?: string;
}

interface Keys {
  text?: string;
  replace?: boolean;
}

/** An element's id holds for as long as its process shows the same page. */
async function everything(server: AppiumServer): Promise<(Found & { name: string })[]> {
  const { root, package: name } = await server.activeWindow();
  const { app } = server.system.screens;
  return descendants(root).map((widget, index) => {
    return { id: [app?.pid ?? 0, app?.page ?? name, index].join("-"), widget, name };
  });
}

const missing = () =>
  new Failure(
    "no such element",
    "An element could not be located on the page using the given search parameters",
  );

async function byId(server: AppiumServer, id: string): Promise<Widget> {
  const found = (await everything(server)).find((candidate) => candidate.id === id);
  if (found) return found.widget;
  throw new Failure("stale element reference", `The element '${id}' does not exist in DOM anymore`);
}

async function focused(server: AppiumServer): Promise<Found> {
  const found = (await everything(server)).find(({ widget }) => widget.focused);
  if (!found) throw missing();
  return found;
}

async function search({ strategy, selector }: Query, server: AppiumServer): Promise<Found[]> {
  const wanted = required(selector, "selector");
  const tests: Record<string, (widget: Widget, name: string) => boolean> = {
    id: (widget, name) => resourceId(widget, name) === wanted || widget.id === wanted,
    "accessibility id": (widget) => widget.description === wanted,
    "class name": (widget) => className(widget) === wanted,
  };
  if (strategy === "xpath" && wanted === "(//*[@focused='true'])[last()]")
    return (await everything(server)).filter(({ widget }) => widget.focused).slice(-1);
  const test = tests[required(strategy, "strategy")];
  if (!test) throw lacking(`the strategy ${strategy}`);
  return (await everything(server)).filter(({ widget, name }) => test(widget, name));
}

const reference = ({ id }: Found) => ({ ELEMENT: id, [W3C_KEY]: id });

/** SendKeysToElement. What it prepends is the text as shown, which for a password is bullets. */
function sendKeys(widget: Widget, { text, replace }: Keys, server: AppiumServer): void {
  const given = required(text, "text");
  const { field } = widget;
  if (!field) {
    const message = `Cannot set the element to '${given}'. Did you interact with the correct element?`;
    throw new Failure("invalid element state", message);
  }
  // Text that is still there after clearing is taken for a hint, and then nothing is prepended.
  const before = replace || widget.hint ? "" : textOf(widget);
  setText(field, before + given.replace(/\\n$/, ""));
  if (given.endsWith("\\n")) server.input.key("ENTER", INJECTED);
  server.system.emit("redraw");
}

async function centreOf(server: AppiumServer, id: string): Promise<Point> {
  const { x, y, width, height } = await byId(server, id);
  return { x: x + width / 2, y: y + height / 2 };
}

export const elementRoutes: Routes = {
  "GET ~/element/active": async (_, server) => reference(await focused(server)),
  async "POST ~/element"(query: Query, server) {
    const [first] = await search(query, server);
    if (!first) throw missing();
    return reference(first);
  },
  "POST ~/elements": async (query: Query, server) => (await search(query, server)).map(reference),
  "POST ~/keys": async (keys: Keys, server) =>
    sendKeys((await focused(server)).widget, keys, server),
  "POST ~/element/:id/value": async (keys: Keys, server, id) =>
    sendKeys(await byId(server, id), keys, server),
  "POST ~/element/:id/clear": async (_, server, id) =>
    sendKeys(await byId(server, id), { text: "", replace: true }, server),
  "GET ~/element/:id/text": async (_, server, id) => textOf(await byId(server, id)),
  async "GET ~/element/:id/rect"(_, server, id) {
    const { x, y, width, height } = await byId(server, id);
    return { x, y, width, height };
  },
  "GET ~/element/:id/attribute/password": async (_, server, id) =>
    String(attributesOf(await byId(server, id), "").password),
  async "POST ~/element/:id/click"(_, server, id) {
    const point = await centreOf(server, id);
    for (const action of ["DOWN", "UP"] as const) server.input.touch(action, point, INJECTED);
  },
};
