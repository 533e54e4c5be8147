const escape = (value) =>
  String(value).replace(/[&<"\n\r\t]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A view, 100 pixels high, at row `y`. */
export function view({ y = 0, ...attributes }, ...children) {
  const all = { package: "shop", bounds: `[0,${y * 100}][1000,${y * 100 + 100}]`, ...attributes };
  const list = Object.entries(all).map(([name, value]) => `${name}="${escape(value)}"`);
  return `<node ${list.join(" ")}>${children.join("")}</node>`;
}

export const label = (text, y) => view({ text, y });
export const button = (text, y, more = {}) => view({ text, y, clickable: true, ...more });
export const field = (text, y, more = {}) => button(text, y, { class: "a.EditText", ...more });
export const box = (...children) => view({ bounds: "[0,0][1000,2000]" }, ...children);
export const list = (...rows) => view({ bounds: "[0,0][1000,2000]", scrollable: true }, ...rows);
export const windows = (...roots) => `<hierarchy rotation="0">${roots.join("")}</hierarchy>`;
export const dump = (...children) => windows(box(...children));
