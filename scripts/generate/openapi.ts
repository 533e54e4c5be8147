import type { ActionDefinition, Schema } from "../../schemas/actions/definition.ts";
import { ACTIONS_PATH, FILES_PATH, STREAM_TYPE } from "../../schemas/actions/protocol.ts";
import type { ActionTable } from "./action-table.ts";

const text = { type: "string" };
const bytes = { "application/octet-stream": { schema: { type: "string", format: "binary" } } };
const failure = { $ref: "#/components/responses/Failure" };
const asJson = (schema: object): object => ({ "application/json": { schema } });

const formatNotes: Record<string, string> = {
  upload: `The \`file\` from \`PUT /${FILES_PATH}{name}\`, or a base64 data: URL.`,
  download: "Where to GET the file, once, relative to the server.",
  image: "A picture in base64.",
};

const errorSchema = {
  type: "object",
  required: ["error"],
  properties: {
    error: {
      type: "object",
      required: ["code", "message", "hint"],
      properties: { code: text, message: text, hint: text },
    },
  },
};

const filesPath = {
  parameters: [{ name: "name", in: "path", required: true, schema: text }],
  put: {
    operationId: "uploadFile",
    tags: ["Files"],
    description: "Keeps a file for one action.",
    requestBody: { required: true, content: bytes },
    responses: {
      200: {
        description: "What stands for the file in arguments.",
        content: asJson({ type: "object", required: ["file"], properties: { file: text } }),
      },
      default: failure,
    },
  },
  get: {
    operationId: "downloadFile",
    tags: ["Files"],
    description: "Sends a file that a result has named.",
    responses: { 200: { description: "Its content.", content: bytes }, default: failure },
  },
};

export function openApiOf(table: ActionTable): object {
  const schemas: Record<string, object> = { Failure: errorSchema };

  function described(schema: Schema): object {
    const { title, properties, items, anyOf, format = "" } = schema;
    const parts = Object.entries(properties ?? {}).map(([key, part]) => [key, described(part)]);
    const whole = {
      ...schema,
      description: formatNotes[format] ?? schema.description,
      format: undefined,
      properties: properties && (Object.fromEntries(parts) as object),
      items: items && described(items),
      anyOf: anyOf?.map(described),
    };
    if (!title) return whole;
    schemas[title] ??= whole;
    return { $ref: `#/components/schemas/${title}` };
  }

  function operation(name: string, action: ActionDefinition): object {
    const { group, description, effect, needs, stream, errors } = action;
    const type = stream ? STREAM_TYPE : "application/json";
    const result = stream ? "One object a line. An error is the last line." : "The result.";
    return {
      ...{ operationId: name, tags: [group], description },
      ...{ "x-effect": effect, "x-needs": needs, "x-errors": errors },
      requestBody: {
        required: action.arguments.required !== undefined,
        content: asJson(described(action.arguments)),
      },
      responses: {
        200: { description: result, content: { [type]: { schema: described(action.result) } } },
        default: failure,
      },
    };
  }

  const paths = Object.entries(table).map(
    ([name, action]) => [`/${ACTIONS_PATH}${name}`, { post: operation(name, action) }] as const,
  );
  const failed = asJson({ $ref: "#/components/schemas/Failure" });
  return {
    openapi: "3.1.0",
    info: {
      title: "droidkiln device",
      version: "1",
      description: "Generated from actions.yaml. Closing a request cancels its action.",
    },
    security: [{ token: [] }],
    paths: { ...Object.fromEntries(paths), [`/${FILES_PATH}{name}`]: filesPath },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Failure: { description: "The cause, and what to do.", content: failed } },
      schemas,
    },
  };
}
