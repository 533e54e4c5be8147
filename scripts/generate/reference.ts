// docs/actions.md.
import type { ActionDefinition, Schema } from "../../schemas/actions/definition.ts";
import { actionLimits } from "../../schemas/actions/protocol.ts";
import { formatBytes, formatDuration } from "../../schemas/sizes.ts";
import { flagsOf, optionsOf, positionalsOf } from "../actions/options.ts";
import type { ActionTable } from "./action-table.ts";

const code = (text: string | number): string => `\`${text}\``;
const formats: Record<string, string> = { upload: "file", download: "file", image: "picture" };

const needs = {
  shell: "Needs shell access.",
  files: "Needs file access.",
  server: "Needs a droidkiln device.",
};

const effects = { read: "Read-only.", input: "", destructive: "May lose data." };

function tableOf(head: string[], rows: string[][]): string {
  return [head, head.map(() => "-"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

function range({ minimum, maximum }: Schema): string {
  return minimum !== undefined && maximum !== undefined ? `, ${minimum} to ${maximum}` : "";
}

function fieldsOf({ properties = {}, required = [] }: Schema): string {
  const fields = Object.entries(properties).map(([key, part]) => {
    const meaning = part.description ? `: ${part.description.replace(/\.$/, "")}` : "";
    return `${code(required.includes(key) ? key : `${key}?`)} (${kindOf(part)}${meaning})`;
  });
  return fields.join(", ");
}

const shapes = new Map<string, Schema>();

function kindOf(schema: Schema): string {
  const { title, type, items, anyOf, format = "", properties } = schema;
  if (title) shapes.set(title, schema);
  if (title) return `[${title}](#types)`;
  if (schema.enum) return schema.enum.map(code).join(", ");
  if (anyOf) return anyOf.map(kindOf).join(" or ");
  if (items) return `list of ${kindOf(items)}`;
  if (properties) return code(`{${Object.keys(properties).join(", ")}}`);
  return formats[format] ?? [type].flat().join(" or ") + range(schema);
}

function section(name: string, action: ActionDefinition): string {
  const { properties = {}, required = [] } = action.arguments;
  const flags = optionsOf(action).filter(({ argument }) => argument);
  const usage = [
    `droidkiln ${action.command}`,
    ...positionalsOf(action).map(([word]) => word),
    ...flags.map((option) => `[${flagsOf(option)}]`),
  ];
  const rows = Object.entries(properties).map(([key, schema]) => {
    const fallback = schema.default === undefined ? "" : code(JSON.stringify(schema.default));
    return [
      code(key),
      kindOf(schema),
      required.includes(key) ? "required" : fallback,
      schema.description ?? "",
    ];
  });
  const traits = [
    action.core && "Core.",
    effects[action.effect],
    action.needs && needs[action.needs],
  ];
  const result = action.result.title ? kindOf(action.result) : fieldsOf(action.result);
  const errors = action.errors.length > 0 ? ` Errors: ${action.errors.map(code).join(", ")}.` : "";
  return [
    `### ${name}`,
    [action.description, ...traits].filter(Boolean).join(" "),
    `\`\`\`\n${usage.join(" ")}\n\`\`\``,
    rows.length > 0 ? tableOf(["Argument", "Type", "Default", "Meaning"], rows) : "",
    `${action.stream ? "Streams" : "Returns"} ${result}.${errors}`,
  ].join("\n\n");
}

function limitsTable(): string {
  const { argumentBytes, callsUnderWay, uploadBytes, waitingFiles } = actionLimits;
  const { transferMs, unclaimedMs, mcpSessions } = actionLimits;
  return tableOf(
    ["Limit of a device's server", "Value"],
    [
      ["An action's arguments, or an MCP message", formatBytes(argumentBytes)],
      ["Actions and uploads under way", String(callsUnderWay)],
      ["Uploads that wait for their action, together", formatBytes(uploadBytes)],
      ["Files that wait, in both directions", String(waitingFiles)],
      ["The time to send or fetch one file", formatDuration(transferMs)],
      ["The time that a file waits", formatDuration(unclaimedMs)],
      ["MCP sessions (the one unused longest goes)", String(mcpSessions)],
    ],
  );
}

export function referenceOf(table: ActionTable): string {
  const entries = Object.entries(table);
  const groups = [...new Set(entries.map(([, { group }]) => group))].map(
    (group) => [group, entries.filter(([, action]) => action.group === group)] as const,
  );
  const index = groups.map(([group, members]) => {
    const links = members.map(([name]) => `[${name}](#${name.toLowerCase()})`);
    return `- ${group}: ${links.join(", ")}`;
  });
  const sections = groups.flatMap(([group, members]) => [
    `## ${group}`,
    ...members.map(([name, action]) => section(name, action)),
  ]);
  // A Map's iterator also visits the shapes that are added on the way.
  const types = Array.from(shapes, ([title, schema]) => `- **${title}**: ${fieldsOf(schema)}`);
  return [
    "<!-- Generated from schemas/actions.yaml by scripts/generate.ts. -->",
    "# Actions",
    "Each action is a method of the client, an MCP tool, a command, and `POST /api/actions/NAME`. [Agents](agents.md) shows how to call them. MCP lists the core ones by default. Points are screen pixels.",
    index.join("\n"),
    ...sections,
    ...["## Types", types.join("\n"), "## Limits", limitsTable()],
  ].join("\n\n");
}
