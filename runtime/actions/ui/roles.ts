import { has, type UiNode } from "./nodes.ts";

const rolesByClass: [RegExp, string][] = [
  [/EditText$|AutoCompleteTextView$|SearchAutoComplete$/, "field"],
  [/Switch(Compat|Material)?$|ToggleButton$/, "switch"],
  [/CheckBox$/, "checkbox"],
  [/RadioButton$/, "radio"],
  [/SeekBar$|Slider$|RatingBar$/, "slider"],
  [/Spinner$/, "menu"],
  [/Button$/, "button"],
];

/** These show something that the tree cannot describe. */
const passiveRolesByClass: [RegExp, string][] = [
  [/\.Toast$/, "toast"],
  [/ProgressBar$/, "progress"],
  [/(Surface|Texture|Video)View$/, "canvas"],
];

/** A class's name repeats on every screen, and there are few of them. */
const knownClasses = new Map<string, { control?: string; passive?: string }>();

function rolesOfClass({ attributes: { class: name = "" } }: UiNode): {
  control?: string;
  passive?: string;
} {
  const among = (table: [RegExp, string][]): string | undefined =>
    table.find(([pattern]) => pattern.test(name))?.[1];
  const roles = knownClasses.get(name) ?? {
    control: among(rolesByClass),
    passive: among(passiveRolesByClass),
  };
  if (knownClasses.size < 1000) knownClasses.set(name, roles);
  return roles;
}

/** The role of something that can be acted on. */
export function controlRole(node: UiNode): string | undefined {
  const { control } = rolesOfClass(node);
  if (has(node, "password")) return "password";
  if (control) return control;
  if (has(node, "checkable")) return "checkbox";
  if (has(node, "scrollable")) return "list";
  return has(node, "clickable") || has(node, "long-clickable") ? "button" : undefined;
}

/** Compose names a control's role in an inert view inside it. */
export function isInert(node: UiNode): boolean {
  const abilities = ["clickable", "long-clickable", "checkable", "scrollable", "focusable"];
  return node.attributes.enabled !== "false" && !abilities.some((flag) => has(node, flag));
}

export function passiveRole(node: UiNode): string | undefined {
  return rolesOfClass(node).passive;
}

export function takesText(role: string): boolean {
  return role === "field" || role === "password";
}

export function isToggle(role: string): boolean {
  return role === "switch" || role === "checkbox" || role === "radio";
}

export function statesOf(node: UiNode, role: string): string[] {
  const states = ["focused", "selected"].filter((state) => has(node, state));
  if (isToggle(role)) states.unshift(has(node, "checked") ? "on" : "off");
  if (node.attributes.enabled === "false") states.push("disabled");
  if (has(node, "content-invalid") || node.attributes.error) states.push("invalid");
  return states;
}
