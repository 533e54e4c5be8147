import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import ts from "typescript";
import { expect, it } from "vitest";
import { imageClientSource } from "../../../runtime/client/image-source.ts";
import { toolDefinitions } from "../../../runtime/client/index.ts";
import { validateArguments } from "../../../schemas/actions/validate.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { parseCommand } from "../../../scripts/actions/parse.ts";
import { readActionTable } from "../../../scripts/generate/action-table.ts";
import { typesSource } from "../../../scripts/generate/action-types.ts";
import { openApiOf } from "../../../scripts/generate/openapi.ts";
import { referenceOf } from "../../../scripts/generate/reference.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

const source = readFileSync(packagePath("schemas/actions.yaml"), "utf8");

it("has only valid JSON Schemas, whose defaults pass them", () => {
  const ajv = new Ajv({ strictTypes: false, validateFormats: false });
  for (const { arguments: args, result } of Object.values(actions)) {
    expect([ajv.compile(args), ajv.compile(result)]).not.toContain(undefined);
    for (const part of Object.values(args.properties))
      if ("default" in part) expect(ajv.validate(part, part.default)).toBe(true);
  }
  for (const { input_schema: schema } of toolDefinitions("anthropic", { all: true }))
    expect([schema.type, ajv.validateSchema(schema)]).toEqual(["object", true]);
});

it("makes everything for a new action from its one entry", () => {
  const entry = `
  shakeHard:
    { <<: *acted, group: Act, description: Shakes., arguments: { times: { type: integer } } }`;
  const table = readActionTable(source + entry);
  expect(typesSource(table)).toContain("shakeHard(args?:");
  expect(Object.keys(openApiOf(table).paths)).toContain("/api/actions/shakeHard");
  expect(referenceOf(table)).toContain("droidkiln shake-hard [--times <n>]");
  expect(parseCommand(table.shakeHard, ["--times", "3"]).args).toEqual({ times: 3 });
  expect(() => readActionTable(source + entry.replace("times", "serial"))).toThrow("every command");
  expect(() => readActionTable(source + entry.replace("arguments", "args"))).toThrow("unknown key");
});

it("names what is wrong with arguments, and never quotes a value", () => {
  const problem = (name, args) => expect(() => validateArguments(name, args));
  problem("type", {}).toThrow("type: `text` is missing.");
  problem("type", { text: ["hunter2"] }).toThrow(/^type: `text` must be of type string\.$/);
  problem("swipe", { from: { x: 1, y: 2, z: 3 } }).toThrow("there is no `from.z`");
  problem("tap", { x: NaN }).toThrow("integer");
  problem("launch", { package: "a; reboot" }).toThrow("package name");
  const steps = [{ action: "home" }, { action: "scroll", arguments: { direction: "in" } }];
  problem("batch", { steps }).toThrow("step 2, scroll: `direction` must be one of: up,");
  expect(steps[0]).toEqual({ action: "home" });

  const keys = Object.values(actions).flatMap((action) => Object.keys(action.arguments.properties));
  const anything = fc.oneof(
    fc.jsonValue(),
    fc.dictionary(fc.constantFrom(...keys), fc.jsonValue()),
  );
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(actions)), anything, (name, args) => {
      try {
        validateArguments(name, args);
      } catch (error) {
        expect(error.code).toBe("BAD_ARGUMENTS");
      }
    }),
  );
});

it("writes a client in which an image's apps and screen are types", () => {
  const lines = {
    'await device.launch("com.shop");': true,
    'await device.launch({ package: "com.android.settings", restart: true });': true,
    'await device.launch((await device.install(["new.apk"])).package);': true,
    "const width: 540 = device.image.screen.width;": true,
    'await device.launch("com.absent");': false,
    'await device.stopApp({ package: "com.absent" });': false,
    "const height: 1920 = device.image.screen.height;": false,
    'await device.tap({ tagret: "Pay" });': false,
  };
  const client = imageClientSource({
    ...{ id: "shop-1", machine: { screen: { width: 540, height: 1200, density: 240 } } },
    ...{ android: { packages: ["com.android.settings"] }, apps: [{ package: "com.shop" }] },
  });
  const use = [
    'import { connect } from "./client.mts"; const device = connect();',
    ...Object.keys(lines),
  ];
  const folder = writeFiles(scratchFolder(), { "client.mts": client, "use.mts": use.join("\n") });
  const files = [
    join(folder, "client.mts"),
    join(folder, "use.mts"),
    packagePath("examples/ask-a-model.ts"),
  ];
  const { config } = ts.readConfigFile(packagePath("tsconfig.json"), ts.sys.readFile);
  const program = ts.createProgram(files, {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, packagePath()).options,
    paths: {
      "droidkiln/client": [packagePath("runtime/client/index.ts")],
      "droidkiln/local": [packagePath("runtime/client/local.ts")],
    },
  });
  const refusedLines = files
    .flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)))
    .map(
      ({ file, start }) => file.text.split("\n")[file.getLineAndCharacterOfPosition(start).line],
    );
  expect(refusedLines).toEqual(Object.keys(lines).filter((line) => !lines[line]));
}, 180_000);
